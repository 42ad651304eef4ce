#include "omlite/models/writer.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "omlite/models/checksum.h"
#include "omlite/models/unpack.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

std::string FileOf(const om::Image& image) {
  const std::vector<std::byte> bytes = BytesOf(image);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST_CASE("the checksum is XXH3") { CHECK(om::Checksum("", 0) == 0x2D06800538D394C2); }

TEST_CASE("weights are aligned and stored once") {
  om::WeightPool pool;
  const om::Buffer first = pool.Add(Counting({17}));
  CHECK(first == om::Buffer{om::Region::kWeights, 0, 0, 68});
  CHECK(pool.Add(Counting({3})).offset == 128);
  CHECK(pool.Add(Counting({1, 17})) == first);
  CHECK(pool.Add(Counting({0})).bytes == 0);
  CHECK(pool.bytes() == 192);
}

TEST_CASE("programs are stored once") {
  om::ProgramPool pool;
  CHECK(pool.Add({1, 2}) == 0);
  CHECK(pool.Add({1, 3}) == 1);
  CHECK(pool.Add({1, 2}) == 0);
  CHECK(pool.programs().size() == 2);
}

TEST_CASE("equal images give equal bytes, in memory and in a file") {
  const Scratch folder;
  const int64_t size = Must(om::WriteFile(EverythingImage(), folder / "m.om"));
  CHECK(folder.Read("m.om") == FileOf(EverythingImage()));
  CHECK(size == std::ssize(folder.Read("m.om")));
  CHECK(size == Must(om::FileBytes(EverythingImage())));
  CHECK(folder.List() == std::vector<std::string>{"m.om"});
}

TEST_CASE("a loaded model unpacks to the image that it was written from") {
  for (const om::Image& image : {EverythingImage(), DoublingImage({1, 3})}) {
    const Model model = Must(Load(image));
    CHECK(FileOf(om::Unpack(model.contents(), image.programs.programs())) == FileOf(image));
  }
}

TEST_CASE("a write that fails halfway leaves the earlier file, and nothing else") {
  const Scratch folder;
  const std::string path = folder.Write("m.om", "earlier");
  om::Image image = EverythingImage();
  image.weights.Add(Counting({100000}));

  rlimit saved = {};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &saved) == 0);
  const rlimit small = {20000, saved.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  const Result<int64_t> written = om::WriteFile(image, path);
  setrlimit(RLIMIT_FSIZE, &saved);
  std::signal(SIGXFSZ, handler);

  CheckFails(written, "m.om': File too large");
  CHECK(folder.Read("m.om") == "earlier");
  CHECK(folder.List() == std::vector<std::string>{"m.om"});
}

TEST_CASE("a process that is killed while writing leaves the earlier file") {
  const Scratch folder;
  const std::string path = folder.Write("m.om", "earlier");
  const om::Image image = EverythingImage();
  const pid_t child = fork();
  if (child == 0) {
    const rlimit small = {1000, 1000};
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    _exit(setrlimit(RLIMIT_FSIZE, &small) == 0 && om::WriteFile(image, path) ? 0 : 1);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WIFSIGNALED(status));
  CHECK(folder.Read("m.om") == "earlier");

  // A file system without unnamed files keeps the temporary one.
  const int unnamed = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  CHECK(folder.List().size() == (unnamed >= 0 ? 1 : 2));
  close(unnamed);
}

TEST_CASE("only a regular file is replaced, and it keeps its mode") {
  const Scratch folder;
  CheckFails(om::WriteFile(DoublingImage(), folder / "no/m.om"), "No such file or directory");
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CheckFails(om::WriteFile(DoublingImage(), folder / "pipe"), "not a regular file");

  const std::string path = folder.Write("m.om", "");
  REQUIRE(chmod(path.c_str(), 0640) == 0);
  Must(om::WriteFile(DoublingImage(), path));
  struct stat facts = {};
  REQUIRE(stat(path.c_str(), &facts) == 0);
  CHECK((facts.st_mode & 0777) == 0640);
}

TEST_CASE("a symbolic link stays one, and its file is replaced") {
  const Scratch folder;
  REQUIRE(symlink(folder.Write("v1.om", "earlier").c_str(), (folder / "latest.om").c_str()) == 0);
  Must(om::WriteFile(DoublingImage(), folder / "latest.om"));
  Must(Model::Open(folder / "v1.om"));
  REQUIRE(symlink("v2.om", (folder / "next.om").c_str()) == 0);
  Must(om::WriteFile(DoublingImage(), folder / "next.om"));
  Must(Model::Open(folder / "v2.om"));
  REQUIRE(symlink("loop.om", (folder / "loop.om").c_str()) == 0);
  CheckFails(om::WriteFile(DoublingImage(), folder / "loop.om"), "symbolic links");
}

TEST_CASE("writing over a file does not disturb a process that has it open") {
  const Scratch folder;
  Must(om::WriteFile(EverythingImage(), folder / "m.om"));
  const Model model = Must(Model::Open(folder / "m.om"));
  Must(om::WriteFile(DoublingImage(), folder / "m.om"));
  Session session = Must(Session::Create(model));
  Must(session.Run());
  CHECK(Copied<float>(session, "sums") == std::vector<float>(8, 10));
}

}  // namespace
}  // namespace omlite::test
