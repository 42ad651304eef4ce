#pragma once

// An .om file is this header, a FlatBuffer padded with zeros to a multiple of kAlignment, and the weights.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/base/result.h"
#include "omlite/base/sizes.h"

namespace omlite::om {

inline constexpr uint64_t kFormatVersion = 2;
/// The line ends show a file that was copied as text.
inline constexpr std::array<char, 8> kMagic = {'O', 'M', 'L', 'I', 'T', 'E', '\r', '\n'};
/// Below the 2 GB at which FlatBuffers gives up.
inline constexpr uint64_t kMaxDescriptionBytes = uint64_t{1} << 30;

/// The same in every format version, so that any runtime can say which version a file needs.
struct Header {
  std::array<char, 8> magic = kMagic;
  uint64_t version = kFormatVersion;
  uint64_t description_bytes = 0;
  uint64_t description_checksum = 0;
  uint64_t weight_bytes = 0;
  uint64_t weight_checksum = 0;
  uint64_t reserved = 0;
  uint64_t header_checksum = 0;
};
static_assert(sizeof(Header) == kAlignment && std::endian::native == std::endian::little);

/// What `header_checksum` must be: that of the fields before it.
uint64_t HeaderChecksum(const Header& header);

/// Whether `file` starts as an .om file does.
bool HasMagic(std::span<const std::byte> file);

/// A header that is intact, of a known version, and true to the size of `file`. Otherwise the error says what
/// the file seems to be.
Result<Header> ReadHeader(std::span<const std::byte> file);

}  // namespace omlite::om
