# The published scores still hold, to within a point.
shared=$root/../shared
if [ ! -d "$shared/data/dev" ]; then
  echo "skipped: $shared/data/dev is absent"
  exit
fi
score() {
  set=$1
  shift
  python3 "$shared/tools/score" "$shared/data/dev/$set.jsonl" --cli "$build/bin/ocrmem" "$@"
}
score hotpotqa --need f1=80.4
score hotpotqa --need f1=80.4 -- --shortlist none
score locomo --need recall@10=75.1
score longmemeval --need recall@10=91.4
score agent --need answer@1024=96.4

selection() {
  python3 "$root/tests/slow/default_selection.py" "$shared/data/dev/$1.jsonl" "$2" \
    --scorer "$shared/tools/score" --cli "$build/bin/ocrmem"
}
selection locomo evidence
selection agent answer
