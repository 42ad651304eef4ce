#include "omlite/models/contents.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/backend/isa/legality.h"
#include "omlite/backend/profiles/profile_codec.h"
#include "omlite/models/checksum.h"
#include "omlite/models/fields.h"
#include "omlite/models/header.h"
#include "omlite/models/size_reader.h"
#include "omlite/models/task_reader.h"

namespace omlite::om {
namespace {

template <typename Table>
using Tables = flatbuffers::Vector<flatbuffers::Offset<Table>>;

Status CheckSection(std::span<const std::byte> bytes, uint64_t checksum, const char* name) {
  if (Checksum(bytes.data(), bytes.size()) == checksum) return Ok();
  return Errorf(Code::kDamagedFile,
                "the file is damaged: the checksum of its %s is wrong; copy or convert it again", name);
}

Result<const schema::Model*> VerifyDescription(std::span<const std::byte> bytes) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  // Each level of tasks is two tables deep. A table that is not shared takes over four bytes.
  flatbuffers::Verifier verifier(data, bytes.size(), (2 * kMaxTaskNesting) + 8, bytes.size() / 4);
  if (bytes.empty() || !schema::VerifyModelBuffer(verifier))
    return Errorf(
        Code::kDamagedFile,
        "the file is damaged: its description is malformed, or its tasks are nested past the limit of %zu",
        kMaxTaskNesting);
  return schema::GetModel(data);
}

Status ReadProgram(std::span<const uint8_t> bytecode, const Profile& profile, LoadedProgram& loaded) {
  loaded.bytecode = bytecode;
  OMLITE_ASSIGN(loaded.program, isa::Program::Decode(bytecode));
  OMLITE_TRY(isa::CheckLegal(loaded.program, profile));
  for (const isa::Instruction& instruction : loaded.program.instructions()) {
    for (const isa::TileOperand& tile : instruction.tiles) {
      if (tile.space != isa::Space::kGlobal) continue;
      uint8_t& alignment = loaded.slot_alignments[tile.slot];
      alignment = std::max(alignment, static_cast<uint8_t>(SizeOf(tile.dtype)));
    }
  }
  return Ok();
}

Status ReadPrograms(const Tables<schema::Program>& sources, Contents& contents) {
  OMLITE_ASSIGN(contents.programs, HeapArray<LoadedProgram>::Create(sources.size()));
  size_t total = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    OMLITE_ASSIGN(const auto bytecode, NumbersOf(sources[i]->bytecode()));
    total += bytecode.size();
    if (total > contents.description.bytes().size())
      return Errorf(Code::kDamagedFile, "the programs share their bytecode");
    OMLITE_TRY(Within("program", i, ReadProgram(bytecode, contents.profile, contents.programs[i])));
  }
  return Ok();
}

/// Reads the names and types of Ports or States, and leaves their places to the caller.
template <typename Table>
Result<LoadedPorts> ReadInfos(const Tables<Table>& sources) {
  LoadedPorts ports;
  OMLITE_ASSIGN(ports.infos, HeapArray<TensorInfo>::Create(sources.size()));
  OMLITE_ASSIGN(ports.places, HeapArray<LoadedPorts::Place>::Create(sources.size()));
  for (size_t i = 0; i < sources.size(); ++i) {
    OMLITE_ASSIGN(ports.infos[i], TypeOf(*sources[i]));
    ports.infos[i].name = TextOf(sources[i]->name());
    ports.places[i].alignment = SizeOf(ports.infos[i].dtype);
  }
  return ports;
}

Status ReadStates(const Tables<schema::State>& sources, Contents& contents) {
  OMLITE_ASSIGN(contents.states, ReadInfos(sources));
  for (size_t i = 0; i < sources.size(); ++i) {
    const int64_t bytes = contents.states.infos[i].bytes;
    LoadedPorts::Place& place = contents.states.places[i];
    place.offset = sources[i]->offset();
    if (sources[i]->initial_offset() != -1) place.initial_offset = sources[i]->initial_offset();
    if (!Fits(place.offset, bytes, kMaxBytes, kAlignment) ||
        (place.initial_offset && !Fits(*place.initial_offset, bytes, contents.weights.size(), 1)))
      return Errorf(Code::kDamagedFile, "state %zu is misaligned or outside its region", i);
    contents.state_bytes = std::max(contents.state_bytes, RoundUp(place.offset + bytes, kAlignment));
  }
  return Ok();
}

Result<LoadedPorts> ReadPorts(const Tables<schema::Port>& sources, Region region, const LoadedPlan& plan) {
  const int64_t arena_bytes = plan.arena_bytes;
  OMLITE_ASSIGN(LoadedPorts ports, ReadInfos(sources));
  for (size_t i = 0; i < sources.size(); ++i) {
    TensorInfo& info = ports.infos[i];
    LoadedPorts::Place& place = ports.places[i];
    place.offset = sources[i]->arena_offset();
    bool fits = Fits(place.offset, info.bytes, arena_bytes, kAlignment);
    info.sized_by_data = sources[i]->shape_offset() != -1;
    if (info.sized_by_data) {
      place.shape_offset = sources[i]->shape_offset();
      fits = fits && region == Region::kOutput &&
             Fits(*place.shape_offset, info.shape.size_bytes(), arena_bytes, sizeof(int64_t));
    }
    if (!fits) {
      return Errorf(Code::kDamagedFile, "%s %zu is misaligned or outside the arena",
                    region == Region::kInput ? "input" : "output", i);
    }
    OMLITE_TRY(Within(region == Region::kInput ? "input" : "output", i,
                      ReadOpenAxes(*sources[i], region, plan.sizes, info, place)));
  }
  return ports;
}

Status ReadAllocations(const Tables<schema::Allocation>& sources, LoadedPlan& plan) {
  OMLITE_ASSIGN(plan.allocations, HeapArray<LoadedAllocation>::Create(sources.size()));
  for (size_t i = 0; i < sources.size(); ++i) {
    const schema::Allocation& source = *sources[i];
    if (!Fits(source.offset(), source.bytes(), plan.arena_bytes, 1))
      return Errorf(Code::kDamagedFile, "allocation %zu is outside the arena", i);
    // A value that outlives the run may name a step before the first task or after the last.
    const int64_t last = std::max<int64_t>(plan.tasks.size(), 1) - 1;
    plan.allocations[i] = {TextOf(source.name()), source.offset(), source.bytes(),
                           std::clamp<int64_t>(source.first_task(), 0, last),
                           std::clamp<int64_t>(source.last_task(), 0, last)};
  }
  return Ok();
}

bool LiesInArena(const LoadedIntermediate& loaded, int64_t arena_bytes) {
  const std::optional<int64_t> bytes = CheckedBytes(loaded.stored_dtype, loaded.sizes);
  if (!bytes || *bytes == 0 || *bytes > arena_bytes || loaded.sizes.size() != loaded.strides.size() ||
      bytes != CheckedBytes(loaded.stored_dtype, loaded.tensor.shape))
    return false;
  int64_t span = 1;
  for (size_t axis = 0; axis < loaded.sizes.size(); ++axis) {
    const int64_t reach = CheckedMul(loaded.sizes[axis] - 1, loaded.strides[axis]).value_or(-1);
    if (reach < 0 || reach > arena_bytes) return false;
    span += reach;
  }
  return Fits(loaded.arena_offset, span * SizeOf(loaded.stored_dtype), arena_bytes, 1);
}

Status ReadIntermediates(const Tables<schema::Intermediate>& sources, LoadedPlan& plan) {
  OMLITE_ASSIGN(plan.intermediates, HeapArray<LoadedIntermediate>::Create(sources.size()));
  for (size_t i = 0; i < sources.size(); ++i) {
    const schema::Intermediate& source = *sources[i];
    LoadedIntermediate& loaded = plan.intermediates[i];
    loaded = {.task = static_cast<size_t>(source.task()),
              .stored_dtype = DataTypeFromNumber(source.stored_dtype()).value_or(DataType::kUndefined),
              .arena_offset = source.arena_offset(),
              .scale = source.scale(),
              .zero_point = source.zero_point()};
    OMLITE_ASSIGN(loaded.tensor, TypeOf(source));
    loaded.tensor.name = TextOf(source.name());
    OMLITE_ASSIGN(loaded.sizes, NumbersOf(source.sizes()));
    OMLITE_ASSIGN(loaded.strides, NumbersOf(source.strides()));
    const size_t entries = source.entries() == nullptr ? 0 : source.entries()->size();
    if (entries > 0 &&
        entries != 1 + loaded.tensor.shape.size() + loaded.sizes.size() + loaded.strides.size())
      return Errorf(Code::kDamagedFile, "the sizes of intermediate %zu do not match its shape", i);
    if (loaded.task >= plan.tasks.size() || !LiesInArena(loaded, plan.arena_bytes))
      return Errorf(Code::kDamagedFile, "intermediate %zu has no task or is outside the arena", i);
    OMLITE_ASSIGN(loaded.entries, EntriesOf(source.entries(), plan.sizes));
  }
  return Ok();
}

Status ReadStateSizes(const schema::Plan& source, const Contents& contents, LoadedPlan& plan) {
  OMLITE_ASSIGN(plan.state_sizes, EntriesOf(source.state_sizes(), plan.sizes));
  size_t axes = 0;
  for (const TensorInfo& state : contents.states.infos) axes += state.shape.size();
  return plan.state_sizes.empty() || plan.state_sizes.size() == axes
             ? Ok()
             : Errorf(Code::kDamagedFile, "its sizes do not match the states' axes");
}

Status ReadPlan(const schema::Plan& source, const Contents& contents, LoadedPlan& plan) {
  plan.arena_bytes = source.arena_bytes();
  plan.arena_lower_bound_bytes = source.arena_lower_bound_bytes();
  if (!Fits(0, plan.arena_bytes, kMaxBytes, 1) || !Fits(0, plan.arena_lower_bound_bytes, kMaxBytes, 1))
    return Errorf(Code::kDamagedFile, "the size of its arena is impossible");
  if (const int64_t bytes = contents.state_bytes + plan.arena_bytes; bytes > kMaxArenaBytes) {
    return Errorf(Code::kLimitExceeded, "it needs an arena of %" PRId64 " bytes; the limit is %" PRId64,
                  bytes, kMaxArenaBytes);
  }
  OMLITE_ASSIGN(plan.sizes, ReadSizeTable(source));
  OMLITE_TRY(ReadStateSizes(source, contents, plan));
  OMLITE_ASSIGN(plan.growth, ReadGrowth(source, plan.sizes));
  plan.keeps_history = source.keeps_history();
  OMLITE_ASSIGN(plan.inputs, ReadPorts(*source.inputs(), Region::kInput, plan));
  OMLITE_ASSIGN(plan.outputs, ReadPorts(*source.outputs(), Region::kOutput, plan));
  OMLITE_TRY(ReadTasks(source, contents, plan));
  if (source.intermediates() != nullptr) OMLITE_TRY(ReadIntermediates(*source.intermediates(), plan));
  return ReadAllocations(*source.allocations(), plan);
}

bool SameButForSizes(const LoadedPorts& a, const LoadedPorts& b) {
  return std::equal(
      a.infos.begin(), a.infos.end(), b.infos.begin(), b.infos.end(),
      [](const TensorInfo& x, const TensorInfo& y) { return x.name == y.name && x.dtype == y.dtype; });
}

Status ReadPlans(const Tables<schema::Plan>& sources, Contents& contents) {
  if (sources.size() == 0) return Errorf(Code::kDamagedFile, "the file has no plan");
  if (sources.size() > kMaxGears)
    return Errorf(Code::kLimitExceeded, "the file has %u gears; the limit is %zu", sources.size(), kMaxGears);
  OMLITE_ASSIGN(contents.plans, HeapArray<LoadedPlan>::Create(sources.size()));
  for (size_t i = 0; i < sources.size(); ++i) {
    LoadedPlan& plan = contents.plans[i];
    OMLITE_TRY(Within("plan", i, ReadPlan(*sources[i], contents, plan)));
    if (!SameButForSizes(plan.inputs, contents.plans[0].inputs) ||
        !SameButForSizes(plan.outputs, contents.plans[0].outputs))
      return Errorf(Code::kDamagedFile, "plans 0 and %zu have different inputs or outputs", i);
    contents.arena_bytes = std::max(contents.arena_bytes, contents.state_bytes + plan.arena_bytes);
    contents.arena_lower_bound_bytes =
        std::max(contents.arena_lower_bound_bytes, contents.state_bytes + plan.arena_lower_bound_bytes);
  }
  return Ok();
}

Status ReadProperties(const Tables<schema::Property>& sources, Contents& contents) {
  OMLITE_ASSIGN(contents.properties, HeapArray<LoadedProperty>::Create(sources.size()));
  for (size_t i = 0; i < sources.size(); ++i)
    contents.properties[i] = {TextOf(sources[i]->key()), TextOf(sources[i]->value())};
  return Ok();
}

}  // namespace

[[gnu::cold]] Result<Contents> ReadContents(std::span<const std::byte> file) {
  OMLITE_ASSIGN(const Header header, ReadHeader(file));
  Contents contents;
  contents.format_version = header.version;
  contents.file_bytes = file.size();
  contents.weights = file.last(header.weight_bytes);
  OMLITE_ASSIGN(contents.description, Pages::CopyOf(file.subspan(sizeof header, header.description_bytes)));
  OMLITE_TRY(CheckSection(contents.description.bytes(), header.description_checksum, "description"));
  OMLITE_TRY(CheckSection(contents.weights, header.weight_checksum, "weights"));

  OMLITE_ASSIGN(const schema::Model* source, VerifyDescription(contents.description.bytes()));
  OMLITE_ASSIGN(const auto profile, NumbersOf(source->profile()));
  OMLITE_ASSIGN(contents.profile, DecodeProfile(profile));
  OMLITE_TRY(ReadPrograms(*source->programs(), contents));
  OMLITE_TRY(ReadStates(*source->states(), contents));
  OMLITE_TRY(ReadPlans(*source->plans(), contents));
  if (source->properties() != nullptr) OMLITE_TRY(ReadProperties(*source->properties(), contents));
  return contents;
}

}  // namespace omlite::om
