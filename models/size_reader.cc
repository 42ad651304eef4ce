#include "omlite/models/size_reader.h"

#include <algorithm>

namespace omlite::om {

[[gnu::cold]] Result<SizeTable> ReadSizeTable(const schema::Plan& source) {
  const size_t variables = source.variables() == nullptr ? 0 : source.variables()->size();
  const size_t steps = source.size_steps() == nullptr ? 0 : source.size_steps()->size();
  SizeTable table;
  OMLITE_ASSIGN(table.variables, HeapArray<DimensionInfo>::Create(variables));
  OMLITE_ASSIGN(table.steps, HeapArray<SizeStep>::Create(steps));
  OMLITE_ASSIGN(table.from_data, HeapArray<bool>::Create(variables + steps));
  for (size_t i = 0; i < variables; ++i) {
    const schema::Variable& variable = *source.variables()->Get(i);
    // An integer that a run reads need not be a size, so it may be negative.
    if ((variable.low() < 0 && !variable.from_data()) || variable.low() > variable.high())
      return Errorf(Code::kDamagedFile, "variable %zu has no range", i);
    if (!variable.from_data() && table.input_variables++ != i)
      return Errorf(Code::kDamagedFile, "variable %zu is an input's, but follows one from data", i);
    table.variables[i] = {TextOf(variable.name()), variable.low(),           variable.high(),
                          variable.from_data(),    variable.low_is_chosen(), variable.high_is_chosen()};
    table.from_data[i] = variable.from_data();
  }
  if (steps > 0) OMLITE_TRY(CheckAligned(*source.size_steps()));
  for (size_t i = 0; i < steps; ++i) {
    const schema::SizeStep& given = *source.size_steps()->Get(i);
    const SizeStep& step =
        table.steps[i] = {static_cast<SizeOperation>(given.operation()), given.left(), given.right()};
    const size_t entry = variables + i;
    table.from_data[entry] = false;
    if (step.operation == SizeOperation::kConstant) continue;
    if (step.operation < SizeOperation::kAdd || step.operation > SizeOperation::kMax ||
        static_cast<uint64_t>(step.left) >= entry || step.right >= entry)
      return Errorf(Code::kDamagedFile, "size %zu is no operation on earlier ones", entry);
    table.from_data[entry] = table.from_data[step.left] || table.from_data[step.right];
  }
  return table;
}

[[gnu::cold]] Result<HeapArray<Growth>> ReadGrowth(const schema::Plan& source, const SizeTable& table) {
  const size_t count = source.growth() == nullptr ? 0 : source.growth()->size();
  if (count > kMaxGrowingLengths)
    return Errorf(Code::kLimitExceeded, "its states grow to %zu different lengths; the limit is %zu", count,
                  kMaxGrowingLengths);
  OMLITE_ASSIGN(HeapArray<Growth> growth, HeapArray<Growth>::Create(count));
  if (count > 0) OMLITE_TRY(CheckAligned(*source.growth()));
  for (size_t i = 0; i < count; ++i) {
    const schema::Growth& given = *source.growth()->Get(i);
    growth[i] = {given.capacity(), given.variable(), given.next()};
    if (given.capacity() < 0 || !table.IsInputVariable(given.variable()) ||
        table.variables[given.variable()].low != 0 || given.next() >= table.size() ||
        table.from_data[given.next()])
      return Errorf(Code::kDamagedFile, "growing length %zu does not match the table of sizes", i);
  }
  return growth;
}

Result<SizeEntries> EntriesOf(const flatbuffers::Vector<uint32_t>* source, const SizeTable& table) {
  OMLITE_ASSIGN(const SizeEntries entries, NumbersOf(source));
  if (std::all_of(entries.begin(), entries.end(), [&](SizeEntry entry) { return entry < table.size(); }))
    return entries;
  return Errorf(Code::kDamagedFile, "it names a size that the plan lacks");
}

[[gnu::cold]] Status ReadOpenAxes(const schema::Port& source, Region region, const SizeTable& table,
                                  TensorInfo& info, LoadedPorts::Place& place) {
  if (source.sizes() == nullptr) return Ok();
  OMLITE_ASSIGN(info.least_shape, NumbersOf(source.least_shape()));
  if (source.sizes()->size() != info.shape.size() || info.least_shape.size() != info.shape.size() ||
      place.shape_offset)
    return Errorf(Code::kDamagedFile, "its sizes do not match its shape");
  OMLITE_ASSIGN(place.sizes, EntriesOf(source.sizes(), table));
  for (size_t axis = 0; axis < place.sizes.size(); ++axis) {
    const SizeEntry entry = place.sizes[axis];
    info.sized_by_data |= table.from_data[entry];
    bool holds = info.least_shape[axis] >= 0 && info.least_shape[axis] <= info.shape[axis];
    if (region == Region::kInput && entry < table.variables.size()) {
      holds = holds && table.IsInputVariable(entry) && table.variables[entry].high == info.shape[axis];
    } else if (region == Region::kInput) {
      const SizeStep& step = table.steps[entry - table.variables.size()];
      holds = holds && step.operation == SizeOperation::kConstant && step.left == info.shape[axis];
    }
    if (!holds) return Errorf(Code::kDamagedFile, "the size of its axis %zu does not match its bounds", axis);
  }
  return Ok();
}

}  // namespace omlite::om
