#pragma once

// The numbers of a profile under their keys, which its TOML file and its bytes in an offline model share.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "omlite/backend/profiles/profile.h"
#include "omlite/base/status.h"

namespace omlite {

struct ProfileField {
  std::array<char, 48> key;  ///< Such as "buffers.l1.bytes". Ends with a zero.
  int64_t* value;            ///< Inside the profile that the field was taken from.
  int64_t lowest, highest;
};

/// The index-th number of `profile`; nothing after the last.
std::optional<ProfileField> FieldAt(Profile& profile, size_t index);
std::optional<ProfileField> FindField(Profile& profile, std::string_view key);

/// Checks the name, every number's range, and that the parts agree. Fails with kInvalidArgument.
Status CheckProfile(const Profile& profile);

}  // namespace omlite
