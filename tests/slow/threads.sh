# The core's tests under ThreadSanitizer.
export TSAN_OPTIONS="suppressions='$root/tests/support/races.txt'"
test_sanitized tsan thread
