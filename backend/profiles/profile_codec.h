#pragma once

// A profile as the bytes that an offline model embeds: a list of records, each a key's length in one byte,
// the key, a value's length in one byte, and the value. Numbers and bit sets are little-endian. A key that is
// absent keeps its default and one that is unknown is skipped, so fields can be added without breaking files.

#include <cstdint>
#include <span>

#include "omlite/backend/profiles/profile.h"
#include "omlite/base/heap_array.h"
#include "omlite/base/result.h"

namespace omlite {

/// Equal profiles give equal bytes. Fails only with kOutOfMemory.
Result<HeapArray<uint8_t>> EncodeProfile(const Profile& profile);

/// Allocates nothing. Fails with kDamagedFile unless the bytes hold a profile that passes CheckProfile.
Result<Profile> DecodeProfile(std::span<const uint8_t> bytes);

}  // namespace omlite
