#include "omlite/tools/files/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/models/atomic_file.h"

namespace omlite::tools {
namespace {

Status SystemError(std::string_view action, const std::string& path) {
  const char* reason = std::strerror(errno);
  return Error(Code::kIo, "cannot {} '{}': {}", action, path, reason);
}

std::string_view FileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

Result<std::string> ReadFile(const std::string& path, size_t most) {
  constexpr size_t kChunkBytes = 1 << 16;
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) return SystemError("open", path);
  std::string bytes;
  while (bytes.size() < most && std::feof(file.get()) == 0) {
    const size_t held = bytes.size();
    bytes.resize(held + std::min(kChunkBytes, most - held));
    bytes.resize(held + std::fread(&bytes[held], 1, bytes.size() - held, file.get()));
    if (std::ferror(file.get()) != 0) return SystemError("read", path);
  }
  return bytes;
}

Result<std::string> ReadTextFile(const std::string& path) {
  OMLITE_ASSIGN(const std::string bytes, ReadFile(path));
  Result<std::string> text = DecodeText(bytes);
  return text ? text : At(path, text.status());
}

Status WriteFile(const std::string& path, std::string_view bytes) {
  OMLITE_TRY(MakeParentFolder(path));
  const std::span<const std::byte> piece = std::as_bytes(std::span(bytes));
  return om::ReplaceFile(path, {&piece, 1});
}

Status MakeFolder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    struct stat facts = {};
    if (stat(folder.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode)) continue;
    if (mkdir(folder.c_str(), 0777) == 0) continue;
    // Another process may have just made it.
    const Status failure = SystemError("make the folder", folder);
    if (stat(folder.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode)) return failure;
  }
  return Ok();
}

Status MakeParentFolder(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? Ok() : MakeFolder(path.substr(0, slash + 1));
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string ExtensionOf(std::string_view path) {
  const std::string_view name = FileNameOf(path);
  const size_t dot = name.rfind('.');
  std::string extension(dot == std::string_view::npos ? "" : name.substr(dot + 1));
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::string StemOf(std::string_view path) {
  const std::string_view name = FileNameOf(path);
  const size_t dot = name.rfind('.');
  return std::string(dot == 0 ? name : name.substr(0, dot));
}

}  // namespace omlite::tools
