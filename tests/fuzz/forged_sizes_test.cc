// No forged table of sizes makes a run reach outside the session's memory, or outside a caller's buffer.

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "omlite/models/unpack.h"
#include "omlite/tests/fuzz/exercise.h"
#include "omlite/tests/fuzz/mutators.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/dice.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/ranged_graphs.h"

namespace omlite::test {
namespace {

/// Blocks of memory that each end, or begin, at a page whose use ends the test program.
class Fences {
 public:
  explicit Fences(bool at_end) : at_end_(at_end) {}
  Fences(const Fences&) = delete;
  Fences& operator=(const Fences&) = delete;
  ~Fences() {
    for (const std::span<std::byte> mapping : mappings_) munmap(mapping.data(), mapping.size());
  }

  std::span<std::byte> Add(size_t bytes) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const size_t inner = RoundUp(bytes, page);
    void* mapping = mmap(nullptr, inner + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mapping != MAP_FAILED);
    const std::span usable =
        mappings_.emplace_back(static_cast<std::byte*>(mapping), inner + (2 * page)).subspan(page, inner);
    REQUIRE(mprotect(usable.data(), inner, PROT_READ | PROT_WRITE) == 0);
    return at_end_ ? usable.last(bytes) : usable.first(bytes);
  }

 private:
  bool at_end_;
  std::vector<std::span<std::byte>> mappings_;
};

/// With each open axis at most `size`, and every port in a fenced buffer of just its present size.
Status RunFenced(const Model& model, int64_t size, bool at_end) {
  Fences fences(at_end);
  OMLITE_ASSIGN(Session session,
                Session::Create(model, {.arena = fences.Add(RoundUp(model.arena_bytes(), kAlignment)),
                                        .worker_memory = fences.Add(model.worker_bytes())}));
  for (size_t i = 0; i < model.inputs().size(); ++i) {
    const TensorInfo& input = model.inputs()[i];
    Ints shape;
    for (size_t axis = 0; axis < input.shape.size(); ++axis)
      shape.push_back(std::clamp(size, input.least_shape[axis], input.shape[axis]));
    const ShapeRequest request{i, shape};
    OMLITE_TRY(session.SetInputShapes({&request, 1}));
  }
  for (size_t i = 0; i < model.inputs().size(); ++i) {
    const TensorInfo& input = session.inputs()[i];
    const std::span<std::byte> buffer = fences.Add(input.bytes);
    std::ranges::copy(fuzz::SampleOf({input.dtype, {input.shape.begin(), input.shape.end()}}).bytes(),
                      buffer.begin());
    OMLITE_TRY(session.BindInputBytes(i, buffer));
  }
  for (size_t i = 0; i < model.outputs().size(); ++i)
    OMLITE_TRY(session.BindOutputBytes(i, fences.Add(session.outputs()[i].bytes)));
  OMLITE_TRY(session.Run({.deadline = RunOptions::Clock::now() + std::chrono::milliseconds(200)}));
  for (size_t i = 0; i < model.outputs().size(); ++i)
    CHECK(Must(session.OutputBytes(i)).size() <= session.outputs()[i].bytes);
  return Ok();
}

/// A compiled graph, and its image for forging.
struct Forgeable {
  explicit Forgeable(std::string_view text, const CompileOptions& options = {})
      : model(Must(Model::FromCopy(Must(Must(Compile(GraphFrom(text), options)).Bytes())))) {}

  om::Image Image() const {
    std::vector<std::vector<uint8_t>> bytecodes;
    for (const om::LoadedProgram& loaded : model.contents().programs)
      bytecodes.emplace_back(loaded.bytecode.begin(), loaded.bytecode.end());
    return om::Unpack(model.contents(), std::move(bytecodes));
  }

  Model model;
};

om::SizeEntry AddStep(om::Plan& plan, om::SizeStep step) {
  plan.size_steps.push_back(step);
  return static_cast<om::SizeEntry>(plan.variables.size() + plan.size_steps.size() - 1);
}

TEST_CASE("the reader refuses a table of sizes that is not well formed") {
  const Forgeable source(kRangedGraph);
  om::Image image = source.Image();
  om::Plan& plan = image.plans[0];
  const auto end = static_cast<om::SizeEntry>(plan.variables.size() + plan.size_steps.size());
  const auto refuses = [&](std::string_view words) {
    const Result<Model> model = Load(image);
    CHECK(model.code() == Code::kDamagedFile);
    CheckFails(model, words);
    plan = source.Image().plans[0];
  };
  const auto open_task = [&]() -> om::Task& {
    return *std::ranges::find_if(plan.tasks, [](const om::Task& task) {
      return std::holds_alternative<om::CpuTask>(task.work) && !task.sizes.empty();
    });
  };
  const auto size_task = [&]() -> om::SizeTask& {
    const auto reads = [](const om::Task& task) {
      return std::holds_alternative<om::SizeTask>(task.work) && std::get<om::SizeTask>(task.work).value;
    };
    return std::get<om::SizeTask>(std::ranges::find_if(plan.tasks, reads)->work);
  };
  Must(Load(image));
  for (const om::SizeStep step : {om::SizeStep{SizeOperation::kAdd, end, 0},
                                  {SizeOperation::kAdd, 0, end},
                                  {SizeOperation::kMul, -1, 0},
                                  {SizeOperation::kVariable, 0, 0},
                                  {static_cast<SizeOperation>(7), 0, 0}}) {
    AddStep(plan, step);
    refuses("is no operation on earlier ones");
  }
  plan.variables[0].low = -1;
  refuses("variable 0 has no range");
  plan.variables[0].from_data = true;
  refuses("follows one from data");
  ++plan.variables[0].high;
  refuses("axis 0 does not match its bounds");
  plan.inputs[0].sizes[0] = AddStep(plan, {SizeOperation::kAdd, 0, 2});
  refuses("axis 0 does not match its bounds");
  plan.outputs[0].sizes.pop_back();
  refuses("do not match its shape");
  plan.state_sizes = {0};
  refuses("the states' axes");
  open_task().sizes.back() = end;
  refuses("a size that the plan lacks");
  open_task().sizes.pop_back();
  refuses("do not match its operands");
  size_task().variable = 0;
  refuses("a variable from data");
  size_task().guards.push_back({.right = end});
  refuses("a guard names a size");
}

TEST_CASE("a task whose forged sizes leave its buffers does not run") {
  const Forgeable source("size n 1 64  x: f32[n,8]  return Neg(x), Iota(count=n)");
  for (size_t task = 0; task < 2; ++task) {
    const std::pair<size_t, int64_t> forgeries[] = {{om::kBlocksEntry, -1},
                                                    {om::kBlocksEntry, INT64_MAX},
                                                    {om::kFirstOperandEntry, -8},
                                                    {om::kFirstOperandEntry, 8},
                                                    {om::kFirstOperandEntry, INT64_MAX},
                                                    {om::kFirstOperandEntry + 1, -1},
                                                    {om::kFirstOperandEntry + 1, 168},
                                                    {om::kFirstOperandEntry + 1, INT64_MAX}};
    for (const auto& [position, value] : forgeries) {
      INFO("task ", task, ", entry ", position, " is ", value);
      om::Image image = source.Image();
      om::Plan& plan = image.plans[0];
      plan.tasks.at(task).sizes.at(position) = AddStep(plan, {SizeOperation::kConstant, value});
      CheckFails(RunFenced(Must(Load(image)), 5, true), "LEGAL_BOUNDS");
    }
  }
}

TEST_CASE("forged sizes are refused, or stay inside fenced memory") {
  const Forgeable sources[] = {Forgeable(kRangedGraph), Forgeable(kRangedGraph, {.soc_version = "a2a3"}),
                               Forgeable(kDrawingGraph),
                               Forgeable(kRangedStateGraph, {.states = {{"total", "previous"}}})};
  for (const Forgeable& source : sources) {
    Must(RunFenced(source.model, 7, true));
    const Status exercised = fuzz::Exercise(source.model, std::chrono::minutes(1));
    CHECK_MESSAGE((exercised.ok() || exercised.code() == Code::kOutOfRange),
                  std::string(exercised.message()));
    std::map<Code, int> verdicts;
    for (const uint64_t seed : Seeds(400)) {
      CAPTURE(seed);
      fuzz::Dice dice(seed);
      om::Image image = source.Image();
      for (uint64_t faults = 1 + (seed % 3); faults > 0; --faults) fuzz::ForgeSizes(image.plans[0], dice);
      const Result<Model> model = Load(image);
      ++verdicts[model ? RunFenced(*model, dice.Below(45), dice.OneIn(2)).code() : model.code()];
    }
    for (const Code code : {Code::kOk, Code::kDamagedFile, Code::kIllegalProgram}) CHECK(verdicts[code] > 0);
  }
}

}  // namespace
}  // namespace omlite::test
