// Sessions whose states grow.

#include <cstring>

#include "omlite/graph/evaluate.h"
#include "omlite/models/unpack.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/ranged_graphs.h"

namespace omlite::test {
namespace {

CompiledModel Growing(std::string_view text, const char* profile = "host") {
  return Must(Compile(GraphFrom(text), {.soc_version = profile,
                                        .states = {{"present", "past"}},
                                        .precision = {.mode = PrecisionMode::kOrigin}}));
}

ops::Tensors NewPositions(int64_t count, double row = 0) {
  return {NoiseOf({DataType::kF32, {2, count, 3}}, count), I64({1}, {row})};
}

/// The outputs, at the shapes that the session gives after the run.
Result<ops::Tensors> Advance(Runner& runner, const ops::Tensors& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ShapeRequest request{i, inputs[i].shape()};
    OMLITE_TRY(runner.session().SetInputShapes({&request, 1}));
  }
  return runner.TryRun(inputs);
}

std::vector<std::byte> Saved(const Session& session) {
  std::vector<std::byte> saved(session.saved_state_bytes());
  Must(session.SaveState(saved));
  return saved;
}

/// Holds a run for each of `counts` to the reference, which is handed its last output as its last input.
void CheckSteps(Runner& runner, const Graph& graph, const Ints& counts) {
  Tensor past({DataType::kF32, {2, 0, 3}});
  for (const int64_t count : counts) {
    ops::Tensors inputs = NewPositions(count);
    const ops::Tensors got = Must(Advance(runner, inputs));
    inputs.push_back(past);
    const ops::Tensors wanted = Must(Evaluate(graph, inputs));
    CheckTensors(got, {wanted[0]}, 1e-5);
    past = wanted[1];
    CHECK(runner.session().state_length() == past.shape()[1]);
    const std::vector<std::byte> saved = Saved(runner.session());
    CHECK(std::ranges::equal(std::span(saved).subspan(3 * sizeof(int64_t)), past.bytes()));
  }
}

TEST_CASE("a state starts empty and grows where it lies") {
  for (const char* profile : {"host", "a2a3"}) {
    Runner runner(Growing(kGrowingGraph, profile), {.check = true});
    CHECK(runner.session().state_capacity() == 12);
    for (int round = 0; round < 2; ++round, runner.session().ResetState())
      CheckSteps(runner, GraphFrom(kGrowingGraph), {5, 1, 1, 4, 1});
  }
  const Model model = Must(Model::FromCopy(Must(Growing(kGrowingGraph).Bytes())));
  for (const om::LoadedTask& task : model.contents().plans[0].tasks) CHECK(task.op != "Copy");
}

TEST_CASE("a full state, or a run that fails, leaves the state as it was") {
  Runner runner(Growing(kGrowingGraph));
  for (const int64_t count : {5, 5}) Must(Advance(runner, NewPositions(count)));
  const std::vector<std::byte> before = Saved(runner.session());
  const Result<ops::Tensors> full = Advance(runner, NewPositions(3));
  CHECK(full.code() == Code::kOutOfRange);
  CheckFails(full, "it holds 10 of 12 positions, and this run adds 3");
  CHECK(!Advance(runner, NewPositions(2, 7)));
  CHECK(Saved(runner.session()) == before);
  Must(Advance(runner, NewPositions(2)));
  CheckFails(Advance(runner, NewPositions(1)), "it holds 12 of 12");
}

TEST_CASE("a state is cut back, saved, and restored in another session") {
  const CompiledModel compiled = Growing(kGrowingGraph);
  Runner first(compiled);
  Session& session = first.session();
  Must(Advance(first, NewPositions(3)));
  const std::vector<std::byte> saved = Saved(session);
  const ops::Tensors next = Must(Advance(first, NewPositions(4)));
  Must(session.TruncateState(3));
  CHECK(Saved(session) == saved);
  CHECK(Must(Advance(first, NewPositions(4))) == next);
  Runner second(compiled);
  Must(second.session().RestoreState(saved));
  CHECK(Must(Advance(second, NewPositions(4))) == next);

  const std::vector<std::byte> kept = Saved(session);
  CheckFails(session.TruncateState(8), "holds 7 positions");
  CheckFails(session.TruncateState(-1), "cannot be cut back to -1");
  CheckFails(session.State<float>("past"), "grows");
  std::vector<std::byte> wrong = saved;
  CheckFails(session.SaveState(wrong), "but the buffer has");
  CheckFails(session.RestoreState(std::span(saved).first(saved.size() - 1)), "too few");
  wrong.emplace_back();
  CheckFails(session.RestoreState(wrong), "too many");
  for (const auto& [axis, size] : {std::pair<size_t, int64_t>{1, 13}, {1, -2}, {0, 1}}) {
    wrong = saved;
    std::memcpy(&wrong[axis * sizeof size], &size, sizeof size);
    CheckFails(session.RestoreState(wrong), "but is given as");
  }
  CHECK(Saved(session) == kept);
}

TEST_CASE("a window that slides is a state too, but cannot be cut back") {
  constexpr std::string_view kSliding = R"graph(
      size n 1 5
      size before 0 6
      x: f32[2,n,3]
      row: i64[1]
      past: f32[2,before,3]
      all = Concat(past, x, axis=1)
      return y: Neg(all), present: Slice(all, starts=[0,"max(before+n-6,0)",0], sizes=[2,"min(before+n,6)",3], steps=[1,1,1]))graph";
  Runner runner(Growing(kSliding), {.check = true});
  CheckSteps(runner, GraphFrom(kSliding), {2, 3, 4, 1, 5});
  CHECK(runner.session().TruncateState(2).code() == Code::kUnsupported);
  Must(runner.session().TruncateState(0));
  CHECK(runner.session().state_length() == 0);
}

TEST_CASE("an input that is as long as the state is checked against it") {
  Runner runner(
      Growing("size before 0 4 mask: f32[before] past: f32[before] return y: Add(mask, past), present: "
              "Concat(past, f32[1]{2})"));
  Must(Advance(runner, {Counting({0})}));
  CheckFails(Advance(runner, {Counting({2})}), "does not suit the others and the state's length");
  CHECK(Must(Advance(runner, {F32({1}, {3})}))[0] == F32({1}, {5}));
}

TEST_CASE("states that cannot grow are refused with the reason") {
  const auto refusal = [](const std::string& text) {
    return Compile(GraphFrom(text), {.states = {{"next.*", "old.*"}}});
  };
  CheckFails(refusal("size p 1 4 \"old.a\": f32[p] return \"next.a\": Concat(\"old.a\", f32[1]{0})"),
             "must take it empty");
  CheckFails(refusal("size p 0 4 \"old.a\": f32[p] \"old.b\": f32[p] return \"next.a\": Concat(\"old.a\", "
                     "f32[1]{0}), \"next.b\": Neg(\"old.b\")"),
             "--dim old.b:0=0~4");
  CheckFails(refusal("x: f32[2] return y: Neg(x)"), "no output 'next.*'");
}

TEST_CASE("a forged growth is refused") {
  const Model model = Must(Model::FromCopy(Must(Growing(kGrowingGraph).Bytes())));
  std::vector<std::vector<uint8_t>> programs;
  for (const om::LoadedProgram& program : model.contents().programs)
    programs.emplace_back(program.bytecode.begin(), program.bytecode.end());
  for (const om::Growth forged : {om::Growth{12, 0, 0}, {12, 1, 9999}, {-1, 1, 0}, {12, 9999, 0}}) {
    om::Image image = om::Unpack(model.contents(), programs);
    image.plans[0].growth = {forged};
    CheckFails(Load(image), "growing length 0");
  }
}

}  // namespace
}  // namespace omlite::test
