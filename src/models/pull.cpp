#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <openssl/evp.h>
#include <sys/file.h>

#include <format>

#include "base/environment.h"
#include "base/line_reader.h"
#include "base/web.h"
#include "models/catalogue.h"
#include "models/hub_cache.h"
#include "ocrmem/experimental/models.h"

namespace ocrmem::experimental {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSha1Digits = 40;
constexpr std::size_t kSha256Digits = 64;
constexpr int kAttemptsWithoutProgress = 3;

struct RemoteFile {
  std::string name;
  std::string url;
  std::string commit;
  std::string checksum;  // SHA-256 of a large file; git's blob id of a small one.
  std::uint64_t size = 0;
};

// In the spellings that the hub's own client takes, and a few more.
bool is_offline() {
  const std::string value = absl::AsciiStrToLower(variable("HF_HUB_OFFLINE"));
  bool offline = false;
  return value == "on" || (absl::SimpleAtob(value, &offline) && offline);
}

// It becomes part of a path.
bool is_digest(std::string_view text) {
  return (text.size() == kSha1Digits || text.size() == kSha256Digits) &&
         std::ranges::all_of(text, absl::ascii_isxdigit);
}

// The hub describes a large file in its redirect, and a small one at the end of it.
RemoteFile describe(const std::string& repository, const std::string& revision,
                    const std::string& name) {
  const std::string endpoint = variable("HF_ENDPOINT", "https://huggingface.co");
  RemoteFile file{name, std::format("{}/{}/resolve/{}/{}", absl::StripSuffix(endpoint, "/"),
                                    repository, revision, name)};
  std::map<std::string, std::string> headers;
  for (const bool follow : {false, true}) {
    const WebReply response = module_of<Web>().fetch({.url = file.url,
                                                      .key = hub_token(),
                                                      .only_headers = true,
                                                      .follows_redirects = follow,
                                                      .timeout = std::chrono::minutes(5)});
    if (!response.failure.empty() || response.status >= 400)
      throw Error(ErrorCode::kIo, file.url + ": " + describe_failure(response));
    for (const auto& [key, value] : response.headers) headers[key] = value;
    if (response.status == 200 || headers.contains("x-linked-size")) break;
  }
  file.commit = headers["x-repo-commit"];
  file.checksum = absl::StripPrefix(
      headers[headers.contains("x-linked-etag") ? "x-linked-etag" : "etag"], "W/");
  std::erase(file.checksum, '"');
  if (!is_digest(file.commit) || !is_digest(file.checksum) ||
      !absl::SimpleAtoi(
          headers[headers.contains("x-linked-size") ? "x-linked-size" : "content-length"],
          &file.size)) {
    throw Error(ErrorCode::kIo, file.url + ": the server gave no commit, checksum or size");
  }
  return file;
}

bool has_checksum(const fs::path& path, const RemoteFile& remote) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  const bool is_git_blob = remote.checksum.size() == kSha1Digits;
  EVP_DigestInit(hash.get(), is_git_blob ? EVP_sha1() : EVP_sha256());
  const std::string opening = is_git_blob ? std::format("blob {}{}", remote.size, '\0') : "";
  EVP_DigestUpdate(hash.get(), opening.data(), opening.size());
  std::string chunk(1 << 20, '\0');
  for (std::ifstream file = open_file(path);
       file.read(chunk.data(), std::ssize(chunk)).gcount() > 0;) {
    EVP_DigestUpdate(hash.get(), chunk.data(), file.gcount());
  }
  std::string digest(remote.checksum.size() / 2, '\0');
  EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest) == remote.checksum;
}

// Appends to `partial` what one request brings.
WebReply fetch_rest(const RemoteFile& remote, const fs::path& partial, const PullOptions& options) {
  std::ofstream file(partial, std::ios::binary | std::ios::app);
  std::uint64_t have = fs::file_size(partial);
  bool first = true;
  std::exception_ptr failure;
  const auto keep = [&](long status, std::string_view bytes) {
    if (status >= 300) return true;
    try {
      // A server may ignore the range.
      if (std::exchange(first, false) && status == 200) fs::resize_file(partial, have = 0);
      have += bytes.size();
      if (options.on_progress) options.on_progress(remote.name, have, remote.size);
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure && have <= remote.size && (file << bytes).good();
  };
  WebReply response = module_of<Web>().fetch({.url = remote.url,
                                              .key = hub_token(),
                                              .from_byte = have,
                                              .stop = options.stop,
                                              .on_body = keep});
  if (failure) std::rethrow_exception(failure);
  if (!file.flush())
    throw Error(ErrorCode::kIo, partial.string() + ": cannot be written; is the disk full?");
  return response;
}

void download(const RemoteFile& remote, const fs::path& blob, const PullOptions& options) {
  const fs::path partial = blob.native() + ".incomplete";
  fs::create_directories(blob.parent_path());
  std::ofstream(partial, std::ios::app).close();
  for (int attempts = 1; fs::file_size(partial) < remote.size; ++attempts) {
    const std::uint64_t before = fs::file_size(partial);
    if (fs::space(partial).available < remote.size - before) {
      throw Error(ErrorCode::kIo, std::format("{}: no room for {} MB", blob.parent_path().string(),
                                              remote.size / 1'000'000));
    }
    const WebReply response = fetch_rest(remote, partial, options);
    if (options.stop.stop_requested())
      throw Error(ErrorCode::kCancelled, "the download was stopped; pull again to resume it");
    if (fs::file_size(partial) > before) attempts = 0;
    if (attempts == kAttemptsWithoutProgress) {
      throw Error(ErrorCode::kIo, std::format("{}: {}; pull again to resume", remote.url,
                                              describe_failure(response)));
    }
  }
  if (!has_checksum(partial, remote)) {
    fs::remove(partial);
    throw Error(ErrorCode::kDamaged,
                remote.url + ": the download fails its checksum, and was discarded");
  }
  fs::rename(partial, blob);
}

// Held until the result goes. Other clients take the same lock.
auto lock_file(const fs::path& path) {
  fs::create_directories(path.parent_path());
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
  if (!file || flock(fileno(file.get()), LOCK_EX) != 0)
    throw std::system_error(errno, std::generic_category(), path);
  return file;
}

}  // namespace

fs::path pull_model(std::string_view name, const PullOptions& options) try {
  const PublishedModel& model = published_model(name);
  const HubCache cache(model.repository);
  if (is_offline()) {
    if (fs::path folder = cache.snapshot_with(model.files); !folder.empty()) return folder;
    throw Error(ErrorCode::kIo,
                model.repository + " is not in the cache, and HF_HUB_OFFLINE is set");
  }
  std::string commit = "main";
  for (const std::string& file : model.files) {
    const RemoteFile remote = describe(model.repository, commit, file);
    commit = remote.commit;
    const auto lock = lock_file(cache.lock(remote.checksum));
    const fs::path blob = cache.blob(remote.checksum);
    if (!fs::exists(blob) || !has_checksum(blob, remote)) download(remote, blob, options);
    cache.link(commit, file, remote.checksum);
  }
  cache.set_main(commit);
  return cache.snapshot_with(model.files);
} catch (const std::system_error& error) {
  throw Error(ErrorCode::kIo, error.what());
}

}  // namespace ocrmem::experimental
