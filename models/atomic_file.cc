#include "omlite/models/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "omlite/base/error.h"

namespace omlite::om {
namespace {

/// A new file in `folder` that is deleted unless it is renamed. Failures leave their reason in errno.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& folder) {
    for (int attempt = 0; file_ == nullptr; ++attempt) {
      std::string name = fmt::format("{}.omlite-{}-{}.tmp", folder, getpid(), attempt);
      file_ = std::fopen(name.c_str(), "wbxe");
      if (file_ != nullptr) name_ = std::move(name);
      if (file_ == nullptr && errno != EEXIST) return;
    }
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (file_ != nullptr) std::fclose(file_);
    if (!name_.empty()) unlink(name_.c_str());
  }

  bool Write(std::span<const std::span<const std::byte>> pieces) {
    if (file_ == nullptr) return false;
    for (const auto piece : pieces)
      if (!piece.empty() && std::fwrite(piece.data(), piece.size(), 1, file_) != 1) return false;
    return std::fflush(file_) == 0;
  }

  bool SetMode(mode_t mode) { return fchmod(fileno(file_), mode) == 0; }

  bool RenameTo(const std::string& path) {
    if (fsync(fileno(file_)) != 0 || std::fclose(std::exchange(file_, nullptr)) != 0) return false;
    if (std::rename(name_.c_str(), path.c_str()) != 0) return false;
    name_.clear();
    return true;
  }

 private:
  std::string name_;
  std::FILE* file_ = nullptr;
};

Status CannotWrite(const std::string& path) {
  const char* reason = std::strerror(errno);
  return Error(Code::kIo, "cannot write '{}': {}", path, reason);
}

}  // namespace

Status ReplaceFile(const std::string& path, std::span<const std::span<const std::byte>> pieces) {
  struct stat earlier = {};
  const bool exists = stat(path.c_str(), &earlier) == 0;
  if (exists && !S_ISREG(earlier.st_mode))
    return Error(Code::kIo, "cannot write '{}': it exists and is not a regular file", path);

  TemporaryFile file(path.substr(0, path.rfind('/') + 1));
  if (!file.Write(pieces)) return CannotWrite(path);
  // Some file systems have no modes; the content matters more.
  if (exists) file.SetMode(earlier.st_mode & 0777);
  return file.RenameTo(path) ? Ok() : CannotWrite(path);
}

}  // namespace omlite::om
