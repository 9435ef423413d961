#include <gmock/gmock.h>

#include <mutex>

#include "base/hash.h"
#include "model/checkpoint.h"
#include "model/hub/settings.h"
#include "support/loopback_server.h"
#include "support/scratch.h"

namespace repjudge::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Serves a tiny checkpoint as the hub does: small files after a relative redirect, weights from another origin.
class Hub : public ::testing::Test, public Observer {
 protected:
  Hub() {
    for (const char* name : variables) {
      if (const char* value = getenv(name)) saved[name] = value;
      unsetenv(name);
    }
    setenv("HF_HOME", home.folder().c_str(), 1);
    setenv("HF_ENDPOINT", (hub.url() + "/").c_str(), 1);
  }

  ~Hub() override {
    for (const char* name : variables) saved.contains(name) ? setenv(name, saved[name].c_str(), 1) : unsetenv(name);
  }

  std::string etag(const std::string& name) const {
    const std::string content = read_file(source / name);
    if (name.ends_with(".safetensors")) return Hasher().add(content).hex();
    return Hasher(Hasher::Algorithm::sha1).add("blob " + std::to_string(content.size()) + '\0' + content).hex();
  }

  Reply answer_as_hub(const Received& request) {
    const std::lock_guard lock(mutex);
    hub_tokens.push_back(request.header("Authorization"));
    const std::string name = fs::path(request.path).filename();
    if (!fs::exists(source / name)) return {404, "X-Error-Code: EntryNotFound\r\n"};
    if (request.path.starts_with("/small/")) return {.body = read_file(source / name)};

    Reply reply{302, "X-Repo-Commit: " + commit + "\r\nX-Linked-Etag: \"" + etag(name) + "\"\r\n", "Moved"};
    if (name.ends_with(".safetensors")) {
      reply.headers +=
          "X-Linked-Size: " + std::to_string(fs::file_size(source / name)) + "\r\nLocation: " + storage.url();
    } else {
      reply.headers += "Location: /small";
    }
    reply.headers += "/" + name + "\r\n";
    spoil_hub(reply);
    return reply;
  }

  Reply answer_as_storage(const Received& request) {
    const std::lock_guard lock(mutex);
    EXPECT_EQ(request.header("Authorization"), "");
    ranges.push_back(request.header("Range"));
    Reply reply{.body = read_file(source / request.path.substr(1))};
    if (honour_ranges && !ranges.back().empty()) {
      const size_t start = std::stoul(ranges.back().substr(6));
      const std::string range = std::to_string(start) + "-" + std::to_string(reply.body.size() - 1) + "/*";
      reply = {206, "Content-Range: bytes " + range + "\r\n", reply.body.substr(start)};
    }
    spoil_storage(reply);
    return reply;
  }

  void progress(const Progress& progress) override {
    if (progress.task == "Downloading model.safetensors") downloaded = progress.done;
  }
  void notice(std::string_view message) override {
    const std::lock_guard lock(mutex);
    notices.emplace_back(message);
  }
  bool cancelled() override { return downloaded == cancel_at; }

  auto open(const std::string& revision = "") { return Checkpoint::open("acme/tiny", revision, *this); }
  std::string error(const std::string& revision = "") {
    return error_of([&] { open(revision); });
  }
  fs::path cached() const { return home.folder() / "hub/models--acme--tiny"; }
  bool has_weights() const {
    const fs::path path = cached() / "snapshots" / commit / "model.safetensors";
    return fs::exists(path) && read_file(path) == read_file(source / "model.safetensors");
  }
  void stop_after_1000_bytes() {
    spoil_storage = [](Reply& reply) { reply.cut_at = 1000, reply.hang = true; };
    downloaded = 0;
    cancel_at = 1000;
    EXPECT_EQ(error(), "stopped");
    spoil_storage = [](Reply&) {};
    cancel_at = UINT64_MAX;
  }

  static constexpr const char* variables[] = {"HF_HOME",
                                              "HF_ENDPOINT",
                                              "HF_HUB_CACHE",
                                              "HUGGINGFACE_HUB_CACHE",
                                              "HF_TOKEN",
                                              "HUGGING_FACE_HUB_TOKEN",
                                              "HF_TOKEN_PATH",
                                              "HF_HUB_OFFLINE",
                                              "TRANSFORMERS_OFFLINE",
                                              "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                                              "HF_HUB_DOWNLOAD_TIMEOUT",
                                              "HF_HUB_ETAG_TIMEOUT"};
  std::map<std::string, std::string> saved;
  Scratch home;
  fs::path source = "tests/data/models/llama";
  std::string commit = std::string(40, 'a');
  bool honour_ranges = true;
  std::function<void(Reply&)> spoil_hub = [](Reply&) {}, spoil_storage = [](Reply&) {};
  std::mutex mutex;
  std::vector<std::string> hub_tokens, ranges, notices;
  std::atomic<uint64_t> downloaded = 0, cancel_at = UINT64_MAX;
  LoopbackServer storage{[this](const Received& request) { return answer_as_storage(request); }};
  LoopbackServer hub{[this](const Received& request) { return answer_as_hub(request); }};
};

TEST_F(Hub, FillsTheStandardCacheAndKeepsTheTokenOnTheHub) {
  home.write("token", "hf_key\n");
  EXPECT_EQ(open()->revision(), commit);
  EXPECT_TRUE(has_weights());
  EXPECT_EQ(read_file(cached() / "refs/main"), commit);
  EXPECT_EQ(fs::read_symlink(cached() / "snapshots" / commit / "config.json"), "../../blobs/" + etag("config.json"));
  EXPECT_EQ(downloaded, fs::file_size(source / "model.safetensors"));
  EXPECT_THAT(hub_tokens, Each("Bearer hf_key"));
  EXPECT_THAT(notices, IsEmpty());
}

TEST_F(Hub, ACachedCommitOrOfflineModeNeedsNoRequest) {
  source = "tests/data/models/qwen2";
  open();
  hub_tokens.clear();
  EXPECT_EQ(open(commit)->config().architecture, "qwen2");
  setenv("HF_HUB_OFFLINE", "Yes", 1);
  EXPECT_EQ(open()->revision(), commit);
  EXPECT_THAT(error("v2"), HasSubstr("offline mode is on"));
  EXPECT_THAT(error(std::string(40, 'b')), HasSubstr("offline mode is on"));
  EXPECT_THAT(hub_tokens, IsEmpty());
}

TEST_F(Hub, UsesTheCacheWhenTheHubIsDown) {
  open();
  hub.refuse_connections();
  EXPECT_EQ(open()->revision(), commit);
  EXPECT_THAT(notices, ElementsAre(HasSubstr("using the cached copy")));
}

TEST_F(Hub, ANewCommitReusesUnchangedFiles) {
  open();
  commit.assign(40, 'b');
  EXPECT_EQ(open()->revision(), commit);
  EXPECT_EQ(ranges.size(), 1);
}

TEST_F(Hub, AStoppedUpdateLeavesTheOlderCopyUsable) {
  const std::string older = open()->revision();
  commit.assign(40, 'b');
  source = "tests/data/models/qwen3";
  stop_after_1000_bytes();
  setenv("HF_HUB_OFFLINE", "1", 1);
  EXPECT_EQ(open()->revision(), older);
}

TEST_F(Hub, ResumesABrokenStream) {
  spoil_storage = [](Reply& reply) { reply.cut_at = 200'000; };
  open();
  EXPECT_TRUE(has_weights());
  EXPECT_THAT(ranges, ElementsAre("", "bytes=200000-"));
}

TEST_F(Hub, ResumesInALaterRun) {
  stop_after_1000_bytes();
  EXPECT_FALSE(has_weights());
  open();
  EXPECT_TRUE(has_weights());
  EXPECT_THAT(ranges, ElementsAre("", "bytes=1000-"));
}

TEST_F(Hub, StartsAgainIfTheServerIgnoresTheRange) {
  stop_after_1000_bytes();
  honour_ranges = false;
  open();
  EXPECT_TRUE(has_weights());
}

TEST_F(Hub, StartsAgainIfTheEarlierPartIsDamaged) {
  stop_after_1000_bytes();
  write_file_atomically(cached() / "blobs" / (etag("model.safetensors") + ".incomplete"), "junk");
  open();
  EXPECT_TRUE(has_weights());
  EXPECT_THAT(ranges, ElementsAre("", "bytes=4-", ""));
}

TEST_F(Hub, KeepsNothingThatFailsItsChecksumOrSize) {
  spoil_storage = [](Reply& reply) { reply.body.back() ^= 1; };
  EXPECT_THAT(error(), HasSubstr("model.safetensors arrived damaged"));
  spoil_storage = [](Reply& reply) { reply.body += "more"; };
  EXPECT_THAT(error(), HasSubstr("longer than"));
  EXPECT_FALSE(fs::exists(cached() / "blobs" / etag("model.safetensors")));
  EXPECT_FALSE(fs::exists(cached() / "refs/main"));
}

TEST_F(Hub, RetriesAFewTimes) {
  spoil_storage = [](Reply& reply) { reply = {503, "Retry-After: 0\r\n"}; };
  EXPECT_THAT(error(), HasSubstr("HTTP 503"));
  EXPECT_EQ(ranges.size(), 5);
  spoil_storage = [](Reply& reply) { reply = {429, "Retry-After: 86400\r\n"}; };
  EXPECT_THAT(error(), HasSubstr("HTTP 429"));
  EXPECT_EQ(ranges.size(), 6);
}

TEST_F(Hub, RunsAtOnceDownloadOnce) {
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) thread = std::jthread([&] { EXPECT_EQ(error(), "no error"); });
  threads.clear();
  EXPECT_TRUE(has_weights());
  EXPECT_EQ(ranges.size(), 1);
}

TEST_F(Hub, SaysWhyItWasRefused) {
  const std::string valid = "X-Repo-Commit: " + commit + "\r\n";
  const std::vector<std::pair<Reply, std::string>> cases = {
      {{401, "X-Error-Code: GatedRepo\r\n"}, "is gated"},
      {{401}, "set HF_TOKEN"},
      {{404, "X-Error-Code: RevisionNotFound\r\n"}, "no revision main"},
      {{404}, "Check the name"},
      {{200, "", "<html>Sign in to the Wi-Fi</html>"}, "no valid commit"},
      {{200, valid + "ETag: \"../../escape\"\r\n"}, "no valid commit"},
      {{302, "Location: /again/config.json\r\n"}, "redirects without end"},
  };
  for (const auto& refusal : cases) {
    spoil_hub = [&](Reply& reply) { reply = refusal.first; };
    EXPECT_THAT(error(), HasSubstr(refusal.second));
  }
  spoil_hub = [](Reply&) {};
  EXPECT_THAT(error(std::string(40, 'b')), HasSubstr("offers commit " + commit));
  EXPECT_THAT(error("../main"), HasSubstr("not a revision"));
  EXPECT_FALSE(fs::exists(cached()));
}

TEST_F(Hub, RefusesAnArchitectureBeforeDownloadingWeights) {
  const Scratch other;
  other.write("config.json", R"({"model_type": "gemma3"})");
  other.write("model.safetensors", "large");
  source = other.folder();
  EXPECT_THAT(error(), HasSubstr("gemma3"));
  EXPECT_THAT(ranges, IsEmpty());
}

TEST_F(Hub, SaysWhenAMirrorGivesNoChecksum) {
  spoil_hub = [](Reply& reply) { reply.headers.insert(reply.headers.find('"') + 1, "v1-"); };
  open();
  EXPECT_THAT(notices, Contains(HasSubstr("no checksum for model.safetensors")));
}

TEST_F(Hub, ReadsTheVariables) {
  setenv("HF_TOKEN", "abc", 1);
  setenv("HF_HUB_CACHE", "/data/${HF_TOKEN}/$HF_TOKEN/$HF_TOKEN_PATH/$", 1);
  EXPECT_EQ(HubSettings::from_environment().cache, "/data/abc/abc/$HF_TOKEN_PATH/$");
  EXPECT_EQ(HubSettings::from_environment().token, "abc");
  setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", 1);
  EXPECT_EQ(HubSettings::from_environment().token, "");
  setenv("HF_ENDPOINT", "mirror", 1);
  EXPECT_THAT(error(), HasSubstr("HF_ENDPOINT is not an address"));
  setenv("HF_HUB_ETAG_TIMEOUT", "soon", 1);
  EXPECT_THAT(error(), HasSubstr("HF_HUB_ETAG_TIMEOUT"));
}

}  // namespace
}  // namespace repjudge::testing
