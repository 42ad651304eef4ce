#include "omlite/models/model_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "omlite/models/header.h"

namespace omlite::om {
namespace {

Status CannotRead() { return Errorf(Code::kIo, "cannot read the file: %s", std::strerror(errno)); }

Status ReadExactly(int file, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = read(file, bytes.data(), bytes.size());
    if (count == 0) return Errorf(Code::kIo, "the file shrank while it was read; open it once it is written");
    if (count < 0 && errno != EINTR) return CannotRead();
    if (count > 0) bytes = bytes.subspan(count);
  }
  return Ok();
}

Result<Pages> ReadOpenFile(int file) {
  struct stat facts = {};
  if (fstat(file, &facts) != 0) return CannotRead();
  if (!S_ISREG(facts.st_mode))
    return Errorf(Code::kIo, "this is %s",
                  S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
  OMLITE_ASSIGN(Pages pages, Pages::Allocate(facts.st_size));
  // The header first, so that a large file of another kind takes neither time nor memory.
  const size_t start = std::min(pages.bytes().size(), sizeof(Header));
  OMLITE_TRY(ReadExactly(file, pages.bytes().first(start)));
  OMLITE_TRY(ReadHeader(pages.bytes()).status());
  OMLITE_TRY(ReadExactly(file, pages.bytes().subspan(start)));
  return pages;
}

}  // namespace

[[gnu::cold]] Result<Pages> ReadModelFile(const char* path) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return Errorf(Code::kIo, "cannot open the file: %s", std::strerror(errno));
  Result<Pages> pages = ReadOpenFile(file);
  close(file);
  return pages;
}

}  // namespace omlite::om
