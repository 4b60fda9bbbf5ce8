#include <fstream>

#include "ocrmem/logs.h"
#include "support/cli_test.h"

namespace ocrmem::test {
namespace {

class Maintenance : public CliTest {
 protected:
  void SetUp() override {
    out({"add", "--id", "a", "--image", folder_.write("shot.PNG", "pixels"), "locker 52"});
    out({"add", "--id", "b", "--episode", "e", "valve 7"});
  }
};

TEST_F(Maintenance, StatsCountEachScope) {
  EXPECT_EQ(json({"stats"})["scopes"], nlohmann::json::parse(R"([
    {"scope": "default", "episodes": 2, "steps": 2, "segments": 2, "images": 1, "blank_images": 0, "text_bytes": 16}])"));
  EXPECT_EQ(out({"image", json({"recall", "--locator", "bm25", "locker"})["hits"][0]["images"][0]}),
            "pixels");
}

TEST_F(Maintenance, ARebuildMendsDerivedData) {
  const std::vector<std::string> of_file = {
      "DROP TABLE segment_index", "INSERT INTO segment_index(segment_index) VALUES('delete-all')",
      "UPDATE segment_index_data SET block = zeroblob(length(block)) WHERE id > 10"};
  std::vector<std::string> damages = {"DELETE FROM posting"};
  if (!is_on_postgres()) damages = of_file;
  damages.insert(damages.end(), {"DELETE FROM segment", "UPDATE segment SET size = 1",
                                 "UPDATE segment SET checksum = 1"});
  for (const std::string& damage : damages) {
    run_sql(path_, damage);
    EXPECT_EQ(run({"check"}).status, 1) << damage;
    EXPECT_EQ(out({"check", "--rebuild"}), "ok\n");
    EXPECT_THAT(out({"recall", "--locator", "bm25", "locker"}), HasSubstr("locker 52"));
  }
}

TEST_F(Maintenance, ACheckFindsAChangedByte) {
  SKIP_ON_POSTGRES();
  std::string bytes = read_file(path_);
  bytes[bytes.find("locker 52") + 8] = '3';
  bytes[bytes.find("pixels")] = 'v';
  folder_.write(path_, bytes);
  const Outcome outcome = run({"check", "--rebuild"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("step \"a\": its content has changed"), HasSubstr("image \"")));
}

TEST_F(Maintenance, ACutFileIsDamaged) {
  SKIP_ON_POSTGRES();
  fs::resize_file(path_, fs::file_size(path_) / 2);
  EXPECT_THAT(run({"check"}).err, HasSubstr("damaged"));
}

TEST_F(Maintenance, ABackupHasWhatIsStillInTheLogAndOverwritesNothing) {
  Store live = Store::open(path_);
  live.add({.text = "fresh"});
  out({"backup", folder_ / "copy?.db"});
  EXPECT_EQ(Store::open(folder_ / "copy?.db").list(), live.list());
  EXPECT_EQ(read_file(folder_ / "copy?.db").at(18), 2);  // WAL.
  EXPECT_THAT(run({"backup", folder_ / "shot.PNG"}).err, HasSubstr("not taken"));
  EXPECT_THAT(run({"backup", folder_ / "absent/copy.db"}).err, HasSubstr("backup failed"));
}

}  // namespace
}  // namespace ocrmem::test
