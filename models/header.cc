#include "omlite/models/header.h"

#include <cinttypes>
#include <cstring>
#include <string_view>

#include "omlite/models/checksum.h"

namespace omlite::om {
namespace {

bool StartsWith(std::span<const std::byte> file, std::string_view prefix) {
  return std::string_view(reinterpret_cast<const char*>(file.data()), file.size()).starts_with(prefix);
}

const char* DescribeForeignFile(std::span<const std::byte> file) {
  if (file.empty()) return "the file is empty";
  if (StartsWith(file, "version https://git-lfs"))
    return "this is a Git LFS pointer, not the model; fetch the file with `git lfs pull`";
  if (StartsWith(file, "IMOD"))
    return "this .om file was made by Huawei's atc, whose format omlite does not read; convert the ONNX "
           "model "
           "with atc-lite";
  // An ONNX file opens with field 1, its IR version.
  if (StartsWith(file, "\x08")) return "this looks like an ONNX model; convert it with atc-lite first";
  if (StartsWith(file, "OMLITE") && file.size() >= kMagic.size())
    return "the file is damaged, perhaps by being copied as text; copy it again in binary mode";
  return "this is not an omlite .om file; make one with atc-lite";
}

}  // namespace

uint64_t HeaderChecksum(const Header& header) { return Checksum(&header, offsetof(Header, header_checksum)); }

bool HasMagic(std::span<const std::byte> file) { return StartsWith(file, {kMagic.data(), kMagic.size()}); }

[[gnu::cold]] Result<Header> ReadHeader(std::span<const std::byte> file) {
  if (!HasMagic(file)) return Errorf(Code::kDamagedFile, "%s", DescribeForeignFile(file));
  Header header;
  if (file.size() < sizeof header)
    return Errorf(Code::kDamagedFile, "the file is truncated inside its header; copy or convert it again");
  std::memcpy(&header, file.data(), sizeof header);
  if (header.header_checksum != HeaderChecksum(header))
    return Errorf(Code::kDamagedFile,
                  "the header is damaged: its checksum is wrong; copy or convert it again");
  if (header.version > kFormatVersion) {
    return Errorf(Code::kNewerFormat,
                  "the file needs a runtime for format version %" PRIu64 ", and this one reads up to %" PRIu64
                  "; update omlite",
                  header.version, kFormatVersion);
  }
  if (header.version == 0 || header.description_bytes > kMaxDescriptionBytes ||
      header.description_bytes % kAlignment != 0 || header.weight_bytes > kMaxBytes)
    return Errorf(Code::kDamagedFile, "the header is damaged: its version or sizes are impossible");
  const uint64_t expected = sizeof header + header.description_bytes + header.weight_bytes;
  if (file.size() != expected) {
    return Errorf(Code::kDamagedFile,
                  "the file is %s: it has %zu bytes and should have %" PRIu64 "; copy or convert it again",
                  file.size() < expected ? "truncated" : "too long", file.size(), expected);
  }
  return header;
}

}  // namespace omlite::om
