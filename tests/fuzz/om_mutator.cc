#include <algorithm>

#include "omlite/backend/isa/encoder.h"
#include "omlite/backend/isa/table.h"
#include "omlite/backend/profiles/fields.h"
#include "omlite/models/unpack.h"
#include "omlite/tests/fuzz/exercise.h"
#include "omlite/tests/fuzz/mutators.h"

namespace omlite::fuzz {
namespace {

using isa::Statement;
using Numbers = std::vector<int64_t*>;

DataType AnyType(Dice& dice) {
  return DataTypeFromNumber(dice.Below(dice.OneIn(2) ? 8 : 27)).value_or(DataType::kF32);
}

std::vector<Statement> StatementsOf(const isa::Program& program) {
  std::vector<Statement> statements;
  for (const isa::Instruction& instruction : program.instructions()) {
    statements.push_back({instruction.opcode,
                          instruction.result,
                          {instruction.tiles.begin(), instruction.tiles.end()},
                          {instruction.arguments.begin(), instruction.arguments.end()}});
  }
  return statements;
}

void VaryOperands(Statement& statement, Dice& dice) {
  Numbers numbers;
  for (isa::TileOperand& tile : statement.tiles) {
    if (tile.space == isa::Space::kNone) continue;
    numbers.insert(numbers.end(), {&tile.rows.constant, &tile.cols.constant, &tile.row_stride.constant});
    if (dice.OneIn(4)) numbers.insert(numbers.end(), {&tile.offset.constant, &tile.col_stride.constant});
  }
  for (isa::Operand& argument : statement.arguments) numbers.push_back(&argument.constant);
  dice.VaryOne(numbers);
}

/// Gives it another instruction that has as many operands.
void ChangeOpcode(Statement& statement, Dice& dice) {
  std::vector<isa::Opcode> alike;
  for (const isa::InstructionInfo& info : isa::AllInstructions()) {
    if (info.tiles.size() == statement.tiles.size() && info.arguments.size() == statement.arguments.size())
      alike.push_back(info.opcode);
  }
  statement.opcode = dice.Pick(alike);
}

void ChangeTile(std::vector<isa::TileOperand>& tiles, Dice& dice) {
  isa::TileOperand& tile = dice.Pick(tiles);
  const isa::TileOperand before = tile;
  switch (dice.Below(6)) {
    case 0:
      tile = dice.Pick(tiles);
      return;
    case 1:
      tile.space = static_cast<isa::Space>(dice.Below(isa::kSpaceCount));
      tile.slot = tile.space == isa::Space::kGlobal ? dice.Below(3) : 0;
      return;
    case 2:
      tile.layout = static_cast<isa::TileLayout>(dice.Below(2));
      tile.row_stride = {isa::kPanelWidth};
      return;
    case 3:
      tile.row_stride = {dice.Below(2)};
      tile.col_stride = {dice.Below(2)};
      return;
    default:
      tile.dtype = AnyType(dice);
      for (isa::TileOperand& other : tiles) {
        if (other.dtype == before.dtype && !dice.OneIn(4)) other.dtype = tile.dtype;
      }
  }
}

std::vector<uint8_t> MutateProgram(const isa::Program& program, Dice& dice) {
  std::vector<Statement> statements = StatementsOf(program);
  isa::LocalSizes sizes = program.local_sizes();
  const int64_t way = dice.Below(12);
  if (way == 0 || statements.empty()) {
    int64_t& size = dice.Pick(sizes);
    size = dice.Vary(size);
  } else if (way == 1) {
    dice.Rearrange(statements);
  } else {
    Statement* statement = &dice.Pick(statements);
    if (statement->tiles.empty()) statement = &dice.Pick(statements);
    if (way == 2) ChangeOpcode(*statement, dice);
    if (way > 2 && way < 6 && !statement->tiles.empty()) ChangeTile(statement->tiles, dice);
    if (way >= 6) VaryOperands(*statement, dice);
  }
  return isa::Encode(sizes, statements);
}

/// Changes one task, port or size of a plan.
class PlanMutator {
 public:
  PlanMutator(om::Image& image, Dice& dice) : image_(image), plan_(dice.Pick(image.plans)), dice_(dice) {}

  void Mutate() {
    if (!plan_.variables.empty() && !dice_.OneIn(3)) return ForgeSizes(plan_, dice_);
    if (plan_.tasks.empty() || dice_.OneIn(12)) return VarySizes();
    MutateList(plan_.tasks);
  }

 private:
  static constexpr int64_t kMostTensorBytes = 1 << 14;

  void VarySizes() {
    Numbers numbers{&plan_.arena_bytes};
    const auto add = [&](Ints& list) {
      for (int64_t& number : list) numbers.push_back(&number);
    };
    for (auto* ports : {&plan_.inputs, &plan_.outputs}) {
      for (om::Port& port : *ports) {
        numbers.push_back(&port.arena_offset);
        if (port.shape_offset) numbers.push_back(&*port.shape_offset);
        add(port.type.shape);
      }
    }
    for (om::State& state : image_.states) {
      numbers.push_back(&state.offset);
      add(state.type.shape);
    }
    for (om::Allocation& entry : plan_.allocations)
      numbers.insert(numbers.end(), {&entry.bytes, &entry.last_task});
    for (om::Intermediate& tensor : plan_.intermediates) add(tensor.strides);
    if (const auto field = FieldAt(image_.profile, dice_.Below(100))) numbers.push_back(field->value);
    dice_.VaryOne(numbers);
  }

  void MutateList(std::vector<om::Task>& tasks) {
    if (tasks.empty() || dice_.OneIn(16)) return dice_.Rearrange(tasks);
    om::Task* task = &dice_.Pick(tasks);
    if (std::holds_alternative<om::CoreTask>(task->work)) task = &dice_.Pick(tasks);
    std::visit([this](auto& work) { MutateWork(work); }, task->work);
  }

  void MutateWork(om::BranchTask& task) { MutateList(dice_.OneIn(2) ? task.then_tasks : task.else_tasks); }
  void MutateWork(om::LoopTask& task) { MutateList(task.body); }
  void MutateWork(om::SizeTask& task) {
    if (!task.value || dice_.OneIn(4)) return dice_.Rearrange(task.guards);
    task.value = image_.weights.Add(dice_.Values({DataType::kI64, {}}));
  }

  void MutateWork(om::CoreTask& task) {
    if (dice_.OneIn(3)) return dice_.Rearrange(task.slots);
    Numbers numbers{&task.blocks};
    for (om::Buffer& slot : task.slots) numbers.insert(numbers.end(), {&slot.offset, &slot.bytes});
    dice_.VaryOne(numbers);
  }

  void MutateWork(om::CpuTask& task) {
    if (dice_.OneIn(16)) dice_.Rearrange(dice_.OneIn(2) ? task.inputs : task.outputs);
    std::vector<om::CpuTensor*> tensors;
    for (om::CpuTensor& tensor : task.inputs) tensors.push_back(&tensor);
    for (om::CpuTensor& tensor : task.outputs) tensors.push_back(&tensor);
    if (tensors.empty()) return;
    ChangeCall(task, tensors);
    for (om::CpuTensor* tensor : tensors) {
      const std::optional<int64_t> bytes = CheckedBytes(tensor->type.dtype, tensor->type.shape);
      if (!bytes || *bytes == tensor->buffer.bytes || *bytes > kMostTensorBytes) continue;
      tensor->buffer = {.offset = RoundUp(plan_.arena_bytes, kAlignment), .bytes = *bytes};
      plan_.arena_bytes = tensor->buffer.offset + *bytes;
    }
  }

  void ChangeCall(om::CpuTask& task, const std::vector<om::CpuTensor*>& tensors) {
    om::CpuTensor& tensor = *dice_.Pick(tensors);
    const om::CpuTensor before = tensor;
    switch (dice_.Below(12)) {
      case 0:
        task.kernel = static_cast<aicpu::KernelId>(dice_.Below(52));
        return;
      case 1:
        if (!task.floats.empty()) dice_.Pick(task.floats) = dice_.Real();
        return dice_.Rearrange(task.ints);
      case 2:
        return dice_.Rearrange(tensor.type.shape);
      case 3:  // lays it over another operand
        tensor.buffer = dice_.Pick(tensors)->buffer;
        tensor.buffer.bytes = before.buffer.bytes;
        return;
      case 4:
      case 5:
        return GiveValues(tensor);
      case 6:
      case 7:
        tensor.type.dtype = AnyType(dice_);
        for (om::CpuTensor* other : tensors) {
          if (other->type.dtype == before.type.dtype && !dice_.OneIn(4))
            other->type.dtype = tensor.type.dtype;
        }
        return;
      default:
        Numbers numbers;
        for (int64_t& number : task.ints) numbers.push_back(&number);
        for (om::CpuTensor* each : tensors) {
          for (int64_t& size : each->type.shape) numbers.push_back(&size);
        }
        dice_.VaryOne(numbers);
    }
  }

  void GiveValues(om::CpuTensor& tensor) {
    if (tensor.buffer.bytes <= kMostTensorBytes)
      tensor.buffer = image_.weights.Add(dice_.Values(tensor.type));
  }

  om::Image& image_;
  om::Plan& plan_;
  Dice& dice_;
};

}  // namespace

std::string MutateOm(std::string_view input, std::string_view /*other*/, Dice& dice) {
  const Result<Model> model = LoadResealed(input);
  if (!model) return "";
  const om::Contents& contents = model->contents();
  std::vector<std::vector<uint8_t>> bytecodes;
  for (const om::LoadedProgram& loaded : contents.programs)
    bytecodes.emplace_back(loaded.bytecode.begin(), loaded.bytecode.end());
  const bool in_program = !bytecodes.empty() && !dice.OneIn(3);
  if (in_program) {
    const int64_t index = dice.Below(std::ssize(bytecodes));
    bytecodes[index] = MutateProgram(contents.programs[index].program, dice);
  }
  om::Image image = om::Unpack(contents, std::move(bytecodes));
  if (!in_program) PlanMutator(image, dice).Mutate();
  const auto file = om::Serialize(image);
  return file ? TextOf(*file) : "";
}

}  // namespace omlite::fuzz
