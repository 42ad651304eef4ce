#include "omlite/backend/profiles/profile_codec.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "omlite/backend/profiles/fields.h"

namespace omlite {
namespace {

using Bytes = std::span<const uint8_t>;

static_assert(std::endian::native == std::endian::little);

template <size_t kBits>
std::array<uint8_t, kBits / 8> PackBits(const std::bitset<kBits>& bits) {
  std::array<uint8_t, kBits / 8> bytes{};
  for (size_t bit = 0; bit < kBits; ++bit) bytes[bit / 8] |= static_cast<uint8_t>(bits[bit]) << (bit % 8);
  return bytes;
}

template <size_t kBits>
bool UnpackBits(Bytes bytes, std::bitset<kBits>& bits) {
  if (bytes.size() != kBits / 8) return false;
  for (size_t bit = 0; bit < kBits; ++bit) bits[bit] = ((bytes[bit / 8] >> (bit % 8)) & 1) != 0;
  return true;
}

/// Counts the bytes of the records, and stores them if it has somewhere to.
class RecordWriter {
 public:
  explicit RecordWriter(uint8_t* out) : out_(out) {}

  size_t Write(Profile profile) {
    Put("name", profile.name);
    Put("in_order", profile.in_order);
    Put("in_place", profile.in_place);
    Put("paths", profile.paths);
    Put("instructions", PackBits(profile.instructions));
    Put("cube_types", PackBits(profile.cube_types));
    Put("vector_types", PackBits(profile.vector_types));
    Profile defaults;
    for (size_t index = 0; const auto field = FieldAt(profile, index); ++index) {
      if (*field->value != *FieldAt(defaults, index)->value) Put(field->key.data(), *field->value);
    }
    return size_;
  }

 private:
  void Put(std::string_view key, const auto& value) {
    Counted(key.data(), key.size());
    Counted(&value, sizeof(value));
  }

  void Counted(const void* data, size_t size) {
    if (out_ != nullptr) {
      out_[size_] = static_cast<uint8_t>(size);
      std::memcpy(out_ + size_ + 1, data, size);
    }
    size_ += 1 + size;
  }

  uint8_t* out_;
  size_t size_ = 0;
};

std::optional<Bytes> TakeCounted(Bytes& bytes) {
  if (bytes.empty() || bytes[0] >= bytes.size()) return std::nullopt;
  const Bytes part = bytes.subspan(1, bytes[0]);
  bytes = bytes.subspan(1 + part.size());
  return part;
}

bool CopyExactly(Bytes bytes, auto& value) {
  if (bytes.size() != sizeof(value)) return false;
  std::memcpy(&value, bytes.data(), sizeof(value));
  return true;
}

bool ReadSwitch(Bytes bytes, bool& value) {
  uint8_t byte = 0;
  if (!CopyExactly(bytes, byte) || byte > 1) return false;
  value = byte == 1;
  return true;
}

bool ReadRecord(std::string_view key, Bytes value, Profile& profile) {
  if (key == "name") return CopyExactly(value, profile.name);
  if (key == "in_order") return ReadSwitch(value, profile.in_order);
  if (key == "in_place") return ReadSwitch(value, profile.in_place);
  if (key == "paths") return CopyExactly(value, profile.paths);
  if (key == "instructions") return UnpackBits(value, profile.instructions);
  if (key == "cube_types") return UnpackBits(value, profile.cube_types);
  if (key == "vector_types") return UnpackBits(value, profile.vector_types);
  const auto field = FindField(profile, key);
  return !field || CopyExactly(value, *field->value);
}

}  // namespace

Result<HeapArray<uint8_t>> EncodeProfile(const Profile& profile) {
  OMLITE_ASSIGN(auto bytes, HeapArray<uint8_t>::Create(RecordWriter(nullptr).Write(profile)));
  RecordWriter(bytes.data()).Write(profile);
  return bytes;
}

[[gnu::cold]] Result<Profile> DecodeProfile(std::span<const uint8_t> bytes) {
  Profile profile;
  for (size_t record = 0; !bytes.empty(); ++record) {
    const auto key = TakeCounted(bytes);
    const auto value = TakeCounted(bytes);
    if (!key || !value ||
        !ReadRecord({reinterpret_cast<const char*>(key->data()), key->size()}, *value, profile)) {
      return Errorf(Code::kDamagedFile, "the embedded profile is damaged at record %zu", record);
    }
  }
  if (const Status status = CheckProfile(profile); !status) {
    return Errorf(Code::kDamagedFile, "the embedded profile is damaged: %s", status.message());
  }
  return profile;
}

}  // namespace omlite
