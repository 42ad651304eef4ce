#include "omlite/importers/file_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string_view>

#include "omlite/base/error.h"

namespace omlite::importer {
namespace {

using namespace std::string_view_literals;

/// Bytes at a fixed place that tell what a file is.
struct Magic {
  size_t offset;
  std::string_view bytes;
  std::string_view verdict;
};

constexpr std::string_view kWebPage =
    "it is a web page; download the file itself, not the page that shows it";

constexpr Magic kPlaceholders[] = {
    {0, "version https://git-lfs", "it is a Git LFS pointer, not the file itself; run `git lfs pull`"},
    {0, "<!DOCTYPE", kWebPage},
    {0, "<!doctype", kWebPage},
    {0, "<html", kWebPage},
};

constexpr Magic kOtherFormats[] = {
    {0, "OMLITE", "it is an offline model (.om), which is already converted; run it with `omlite run`"},
    {0, "IMOD", "it is an offline model from Huawei's atc; convert the ONNX model that it was made from"},
    {0, "PK\x03\x04",
     "it is a zip archive or a PyTorch or Keras checkpoint; unpack it, or export it to ONNX"},
    {0, "\x1f\x8b", "it is a gzip archive; unpack it first"},
    {0, "\x89HDF", "it is an HDF5 (Keras) file; convert it to ONNX with tf2onnx"},
    {0, "\x80\x02", "it is a Python pickle; export the model to ONNX with torch.onnx.export"},
    {0, "GGUF", "it is a GGUF file; export the model to ONNX"},
    {0, "\x93NUMPY", "it is a NumPy array, not a model"},
    {4, "TFL3", "it is a TensorFlow Lite model; convert it to ONNX with tf2onnx"},
    {4, "ORTM", "it is in onnxruntime's own format; use the .onnx file that it was made from"},
    {4, "\0\0\0\0{\""sv,
     "it is a safetensors file, which holds weights but no graph; export the model to ONNX"},
};

std::string_view AsText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Status CheckNoMagic(std::string_view text, std::span<const Magic> table) {
  for (const Magic& magic : table) {
    if (text.size() >= magic.offset && text.substr(magic.offset).starts_with(magic.bytes)) {
      return {Code::kInvalidModel, magic.verdict};
    }
  }
  return Ok();
}

Result<FileBytes> MapDescriptor(int descriptor) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return Error(Code::kIo, "cannot read it: {}", std::strerror(errno));
  if (S_ISDIR(facts.st_mode)) return Error(Code::kIo, "it is a folder, not a file");
  if (!S_ISREG(facts.st_mode)) return Error(Code::kIo, "it is not a regular file");
  const auto size = static_cast<size_t>(facts.st_size);
  if (size == 0) return FileBytes{};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) return Error(Code::kIo, "cannot map it: {}", std::strerror(errno));
  return FileBytes{{static_cast<std::byte*>(start), [size](std::byte* data) { munmap(data, size); }}, size};
}

}  // namespace

Result<FileBytes> FileBytes::Map(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return Error(Code::kIo, "cannot open it: {}", std::strerror(errno));
  Result<FileBytes> file = MapDescriptor(descriptor);
  close(descriptor);
  return file;
}

FileBytes FileBytes::Part(size_t offset, size_t length) const {
  const auto release = [whole = data, offset, length](std::byte* /*part*/) {
    // The mapping is read-only, so a neighbour that shares a page just reads it again.
    const size_t first = offset - (offset % static_cast<size_t>(sysconf(_SC_PAGESIZE)));
    madvise(whole.get() + first, offset + length - first, MADV_DONTNEED);
  };
  return {{data.get() + offset, release}, length};
}

Status CheckNotPlaceholder(std::span<const std::byte> bytes) {
  if (bytes.empty()) return {Code::kInvalidModel, "it is empty"};
  std::string_view text = AsText(bytes).substr(0, 256);
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \r\n")));
  return CheckNoMagic(text, kPlaceholders);
}

Status CheckNotOtherFormat(std::span<const std::byte> bytes) {
  return CheckNoMagic(AsText(bytes), kOtherFormats);
}

}  // namespace omlite::importer
