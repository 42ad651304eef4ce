#include "omlite/models/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "omlite/base/error.h"

namespace omlite::om {
namespace {

/// A new file in a folder, which is deleted unless it is renamed. Where the system allows, it has no name
/// until it is whole, so that even a kill leaves nothing behind. Failures leave their reason in errno.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string folder) : folder_(std::move(folder)) {
    constexpr mode_t kMode = 0666;
    int descriptor = -1;
    if (access("/proc/self/fd", X_OK) == 0)
      descriptor = open((folder_ + '.').c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kMode);
    if (descriptor < 0) {
      TakeName([&](const char* name) {
        descriptor = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kMode);
        return descriptor >= 0;
      });
    }
    if (descriptor < 0) return;
    file_ = fdopen(descriptor, "wb");
    if (file_ == nullptr) close(descriptor);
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
    const std::string self = fmt::format("/proc/self/fd/{}", fileno(file_));
    const auto link = [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (fsync(fileno(file_)) != 0 || (name_.empty() && !TakeName(link))) return false;
    if (std::fclose(std::exchange(file_, nullptr)) != 0 || std::rename(name_.c_str(), path.c_str()) != 0)
      return false;
    name_.clear();
    // The new name lasts through a power cut only once the folder is synced, which not every folder allows.
    if (const int folder = open((folder_ + '.').c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); folder >= 0) {
      fsync(folder);
      close(folder);
    }
    return true;
  }

 private:
  /// Offers `create` one name after another, for as long as they exist already.
  template <typename Create>
  bool TakeName(Create create) {
    for (int attempt = 0;; ++attempt) {
      std::string name = fmt::format("{}.omlite-{}-{}.tmp", folder_, getpid(), attempt);
      if (create(name.c_str())) name_ = std::move(name);
      if (!name_.empty() || errno != EEXIST) return !name_.empty();
    }
  }

  std::string folder_;  ///< Empty, or ends with a slash.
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
  if (!exists && errno == ELOOP) return CannotWrite(path);

  // A symbolic link stays one, and the file that it names is replaced or made.
  std::filesystem::path place = path;
  for (std::error_code no_link;;) {
    const std::filesystem::path named = std::filesystem::read_symlink(place, no_link);
    if (no_link) break;
    place = place.parent_path() / named;
  }
  const std::string target = place;
  TemporaryFile file(target.substr(0, target.rfind('/') + 1));
  if (!file.Write(pieces)) return CannotWrite(path);
  // Some file systems have no modes; the content matters more.
  if (exists) file.SetMode(earlier.st_mode & 0777);
  return file.RenameTo(target) ? Ok() : CannotWrite(path);
}

}  // namespace omlite::om
