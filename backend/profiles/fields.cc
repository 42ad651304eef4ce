#include "omlite/backend/profiles/fields.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>

#include "omlite/backend/isa/table.h"

namespace omlite {
namespace {

using isa::Pipe;
using isa::Space;
using Costs = Profile::Costs;

constexpr int64_t kMillion = 1'000'000;
constexpr size_t kFirstMemory = Index(Space::kGlobal);
constexpr size_t kMemories = isa::kSpaceCount - kFirstMemory;

template <typename Owner>
struct Member {
  const char* key;
  int64_t Owner::* value;
  int64_t lowest, highest;
};

constexpr Member<Profile::Buffer> kBufferMembers[] = {
    {"bytes", &Profile::Buffer::bytes, 0, int64_t{1} << 30},
    {"alignment", &Profile::Buffer::alignment, 1, 4096},
    {"fractal_rows", &Profile::Buffer::fractal_rows, 1, 256},
    {"fractal_bytes", &Profile::Buffer::fractal_bytes, 1, 4096},
};

constexpr Member<Costs> kCostMembers[] = {
    {"clock_mhz", &Costs::clock_mhz, 0, kMillion},
    {"launch_ns", &Costs::launch_ns, 0, kMillion},
    {"issue_cycles", &Costs::issue_cycles, 0, kMillion},
    {"flag_cycles", &Costs::flag_cycles, 0, kMillion},
    {"cube_startup", &Costs::cube_startup, 0, kMillion},
    {"cube_macs_f32", &Costs::cube_macs_f32, 1, kMillion},
    {"cube_macs_f16", &Costs::cube_macs_f16, 1, kMillion},
    {"cube_macs_i8", &Costs::cube_macs_i8, 1, kMillion},
    {"vector_cores", &Costs::vector_cores, 1, 64},
    {"vector_startup", &Costs::vector_startup, 0, kMillion},
    {"vector_bytes_per_cycle", &Costs::vector_bytes_per_cycle, 1, kMillion},
    {"copy_startup", &Costs::copy_startup, 0, kMillion},
    {"burst_bytes", &Costs::burst_bytes, 1, 4096},
    {"l2_bytes", &Costs::l2_bytes, 0, int64_t{1} << 40},
    {"l2_latency", &Costs::l2_latency, 0, kMillion},
    {"l2_gb_per_s", &Costs::l2_gb_per_s, 1, kMillion},
    {"dram_latency", &Costs::dram_latency, 0, kMillion},
    {"dram_gb_per_s", &Costs::dram_gb_per_s, 1, kMillion},
};

ProfileField Field(int64_t& value, int64_t lowest, int64_t highest, const char* a, const char* b = "",
                   const char* c = "") {
  ProfileField field{{}, &value, lowest, highest};
  std::snprintf(field.key.data(), field.key.size(), "%s%s%s%s%s", a, *b != 0 ? "." : "", b,
                *c != 0 ? "." : "", c);
  return field;
}

Status CheckName(const Profile& profile) {
  const auto* end = std::find(profile.name.begin(), profile.name.end(), '\0');
  const bool plain = std::all_of(profile.name.begin(), end, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || c == '.';
  });
  if (plain && end != profile.name.begin() && end != profile.name.end()) return Ok();
  return Errorf(Code::kInvalidArgument, "name must be 1 to 31 letters, digits, '_', '-' or '.'");
}

Status CheckBuffer(const Profile::Buffer& buffer, Space space) {
  for (const int64_t size : {buffer.alignment, buffer.fractal_rows, buffer.fractal_bytes}) {
    if (!std::has_single_bit(static_cast<uint64_t>(size))) {
      return Errorf(Code::kInvalidArgument, "the alignment and fractal sizes of %s must be powers of two",
                    Name(space));
    }
  }
  // Kernels address single rows of the tiles in these buffers.
  const bool has_rows = space == Space::kL1 || space == Space::kUb || space == Space::kL0C;
  const int64_t row = space == Space::kL1 ? 32 : std::max<int64_t>(buffer.fractal_bytes, 32);
  if (!has_rows || buffer.alignment <= row) return Ok();
  return Errorf(Code::kInvalidArgument,
                "the alignment of %s must be at most %" PRId64 ", where its rows start", Name(space), row);
}

Status CheckPath(const Profile& profile, Space from, Space to) {
  const Pipe pipe = profile.paths[Index(from)][Index(to)];
  if (pipe == Pipe::kNone) return Ok();
  const auto exists = [&](Space space) {
    return space == Space::kGlobal || (IsLocal(space) && profile.buffer(space).bytes > 0);
  };
  const char* fault = nullptr;
  if (pipe == Pipe::kScalar || pipe == Pipe::kCube || pipe >= Pipe::kAll) {
    fault = "must be on mte1, mte2, mte3, fix or v";
  } else if (!exists(from) || !exists(to)) {
    fault = "joins a buffer of no bytes";
  } else if (profile.costs.clock_mhz > 0 && profile.costs.bytes_per_cycle[Index(from)][Index(to)] == 0) {
    fault = "needs a rate under bytes_per_cycle, since costs.clock_mhz is set";
  }
  if (fault == nullptr) return Ok();
  return Errorf(Code::kInvalidArgument, "the path from %s to %s %s", Name(from), Name(to), fault);
}

}  // namespace

std::optional<ProfileField> FieldAt(Profile& profile, size_t index) {
  if (index-- == 0) return Field(profile.cores, 1, 1024, "cores");
  if (index < std::size(kCostMembers)) {
    const auto& member = kCostMembers[index];
    return Field(profile.costs.*member.value, member.lowest, member.highest, "costs", member.key);
  }
  index -= std::size(kCostMembers);
  if (index < kMemories * kMemories) {
    const auto from = static_cast<Space>(kFirstMemory + (index / kMemories));
    const auto to = static_cast<Space>(kFirstMemory + (index % kMemories));
    return Field(profile.costs.bytes_per_cycle[Index(from)][Index(to)], 0, kMillion, "bytes_per_cycle",
                 Name(from), Name(to));
  }
  index -= kMemories * kMemories;
  const size_t space = Index(Space::kL1) + (index / std::size(kBufferMembers));
  if (space >= isa::kSpaceCount) return std::nullopt;
  const auto& member = kBufferMembers[index % std::size(kBufferMembers)];
  return Field(profile.buffers[space].*member.value, member.lowest, member.highest, "buffers",
               Name(static_cast<Space>(space)), member.key);
}

std::optional<ProfileField> FindField(Profile& profile, std::string_view key) {
  for (size_t index = 0;; ++index) {
    const auto field = FieldAt(profile, index);
    if (!field || key == field->key.data()) return field;
  }
}

Status CheckProfile(const Profile& profile) {
  OMLITE_TRY(CheckName(profile));
  Profile copy = profile;
  for (size_t index = 0; const auto field = FieldAt(copy, index); ++index) {
    if (*field->value < field->lowest || *field->value > field->highest) {
      return Errorf(Code::kInvalidArgument, "%s is %" PRId64 ", and must be from %" PRId64 " to %" PRId64,
                    field->key.data(), *field->value, field->lowest, field->highest);
    }
  }
  for (size_t from = 0; from < isa::kSpaceCount; ++from) {
    OMLITE_TRY(CheckBuffer(profile.buffers[from], static_cast<Space>(from)));
    for (size_t to = 0; to < isa::kSpaceCount; ++to) {
      OMLITE_TRY(CheckPath(profile, static_cast<Space>(from), static_cast<Space>(to)));
    }
  }
  return Ok();
}

}  // namespace omlite
