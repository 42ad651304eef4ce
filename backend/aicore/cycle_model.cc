#include "omlite/backend/aicore/cycle_model.h"

#include <algorithm>
#include <queue>

#include "omlite/backend/aicore/footprint.h"
#include "omlite/backend/aicore/instruction_cost.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/backend/isa/table.h"

namespace omlite::aicore {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;

constexpr int32_t kNoStep = -1;
constexpr double kNotYet = -1;
constexpr size_t kMaxSteps = size_t{1} << 25;

/// One instruction in a pipe's queue.
struct Step {
  Opcode opcode{};
  Pipe pipe{};
  bool writes = false;
  /// The Scalar unit issues it `issue_delay` after its own step `issuer` has ended.
  int32_t issuer = kNoStep;
  float issue_delay = 0;
  int32_t awaited = kNoStep;  ///< For a wait_flag, its set_flag.
  float busy = 0, latency = 0;
  float port_rate = 0;
  uint32_t first_runs = 0, end_runs = 0;  ///< Its traffic with global memory.
  double end = kNotYet;
};

/// One core: first its queues are filled, by running its blocks, and then they are played.
class Core final : public Observer, private RunVisitor {
 public:
  Core(const Profile& profile, std::span<const Placement> slots, size_t& room)
      : profile_(profile), slots_(slots), room_(room) {
    last_set_.fill(kNoStep);
  }

  Status OnIssue(const Issue& issue) override {
    if (room_ < 2 * isa::kPipeCount) {
      return Errorf(Code::kLimitExceeded, "the cycle model follows at most %zu instructions a task",
                    kMaxSteps);
    }
    issue_delay_ += static_cast<float>(profile_.costs.issue_cycles);
    if (issue.instruction->tiles.empty()) {
      AddSync(issue);
    } else if (!IsEmpty(issue)) {
      AddWork(issue);
      if (profile_.in_order) Drain();
    }
    return Ok();
  }

  /// The Scalar unit waits for every pipe.
  void Drain() {
    for (size_t pipe = Index(Pipe::kScalar) + 1; pipe < isa::kPipeCount; ++pipe) {
      if (queues_[pipe].steps.empty()) continue;
      const int32_t set = Add({.opcode = Opcode::kSetFlag, .pipe = static_cast<Pipe>(pipe)});
      Add({.opcode = Opcode::kWaitFlag, .pipe = Pipe::kScalar, .awaited = set});
    }
  }

  /// Plays all that needs no global memory, and returns when the first step that does may start.
  std::optional<double> Advance() {
    for (bool moved = true; moved;) {
      moved = false;
      for (Queue& queue : queues_) {
        for (; StartOf(queue) != kNotYet && !NeedsMemory(Head(queue)); moved = true)
          Play(queue, StartOf(queue));
      }
    }
    next_ = nullptr;
    for (Queue& queue : queues_) {
      if (StartOf(queue) != kNotYet && (next_ == nullptr || StartOf(queue) < StartOf(*next_))) next_ = &queue;
    }
    return next_ != nullptr ? std::optional(StartOf(*next_)) : std::nullopt;
  }

  /// Plays the step that Advance stopped at.
  void Transfer(MemoryModel& memory, TaskEstimate& estimate) {
    Step& step = Head(*next_);
    const double start = StartOf(*next_);
    const auto runs = std::span(runs_).subspan(step.first_runs, step.end_runs - step.first_runs);
    const auto transfer = memory.Move(runs, step.writes, start, step.port_rate);
    for (const Runs& group : runs) estimate.global_bytes += group.count * group.bytes;
    estimate.dram_bytes += transfer.dram_bytes;
    step.busy = std::max(step.busy, static_cast<float>(transfer.end - start));
    step.latency = static_cast<float>(transfer.latency);
    Play(*next_, start);
  }

  void Report(int32_t number, bool traced, double launch, TaskEstimate& estimate) const {
    for (const Step& step : steps_) {
      estimate.cycles = std::max(estimate.cycles, launch + step.end);
      estimate.busy[Index(step.pipe)] += step.busy / static_cast<double>(estimate.cores);
      if (!traced || step.busy == 0) continue;
      const double end = launch + step.end - step.latency;
      estimate.spans.push_back({number, step.pipe, step.opcode, end - step.busy, end});
    }
    estimate.busy[Index(Pipe::kScalar)] += issuing_ / static_cast<double>(estimate.cores);
  }

 private:
  struct Queue {
    std::vector<int32_t> steps;
    size_t played = 0;
    double free = 0;  ///< When the next step may start.
    double done = 0;  ///< When all steps so far have ended.
  };

  int32_t Add(Step step) {
    const auto number = static_cast<int32_t>(steps_.size());
    step.issuer = issuer_;
    step.issue_delay = issue_delay_;
    steps_.push_back(step);
    queues_[Index(step.pipe)].steps.push_back(number);
    --room_;
    if (step.pipe == Pipe::kScalar) {
      issuer_ = number;
      issuing_ += std::exchange(issue_delay_, 0);
    }
    return number;
  }

  void AddSync(const Issue& issue) {
    const Opcode opcode = issue.instruction->opcode;
    const auto& arguments = issue.operands.arguments;
    const auto from = static_cast<Pipe>(arguments[0]);
    if (from == Pipe::kAll) return Drain();
    if (opcode == Opcode::kPipeBarrier) {
      Add({.opcode = opcode, .pipe = from});
      return;
    }
    int32_t& set =
        last_set_[(((arguments[0] * isa::kPipeCount) + arguments[1]) * isa::kFlagIds) + arguments[2]];
    if (opcode == Opcode::kSetFlag) {
      set = Add({.opcode = opcode, .pipe = from});
    } else {
      Add({.opcode = opcode, .pipe = static_cast<Pipe>(arguments[1]), .awaited = set});
    }
  }

  void AddWork(const Issue& issue) {
    const auto tiles = issue.instruction->tiles;
    const Pipe pipe = isa::PipeOf(issue.instruction->opcode, tiles, profile_);
    const InstructionCost cost = CostOf(issue, pipe, profile_);
    Step step{.opcode = issue.instruction->opcode,
              .pipe = pipe,
              .writes = pipe != Pipe::kScalar && tiles[0].space == Space::kGlobal,
              .busy = static_cast<float>(cost.busy),
              .latency = static_cast<float>(cost.latency)};
    const int64_t rate =
        tiles.size() > 1 ? profile_.costs.bytes_per_cycle[Index(tiles[1].space)][Index(tiles[0].space)] : 0;
    step.port_rate = static_cast<float>(rate > 0 ? rate : profile_.costs.burst_bytes);
    step.first_runs = first_runs_ = static_cast<uint32_t>(runs_.size());
    for (size_t index = 0; index < tiles.size(); ++index) {
      if (tiles[index].space != Space::kGlobal) continue;
      address_ = slots_[tiles[index].slot].address;
      VisitFootprint(issue, index, false, *this);
    }
    step.end_runs = static_cast<uint32_t>(runs_.size());
    Add(step);
  }

  void Visit(int64_t begin, int64_t end) override {
    const Runs run = {address_ + begin, end - begin};
    if (runs_.size() == first_runs_ || runs_.back().bytes != run.bytes) return runs_.push_back(run);
    Runs& last = runs_.back();
    if (last.count == 1) last.stride = run.address - last.address;
    if (run.address != last.address + (last.count * last.stride)) return runs_.push_back(run);
    ++last.count;
  }

  static bool NeedsMemory(const Step& step) { return step.end_runs > step.first_runs; }
  Step& Head(const Queue& queue) { return steps_[queue.steps[queue.played]]; }
  double EndOf(int32_t step) const { return step == kNoStep ? 0 : steps_[step].end; }

  double StartOf(const Queue& queue) {
    if (queue.played == queue.steps.size()) return kNotYet;
    const Step& step = Head(queue);
    if (EndOf(step.issuer) == kNotYet || EndOf(step.awaited) == kNotYet) return kNotYet;
    const double raised = step.awaited == kNoStep ? 0 : EndOf(step.awaited) + profile_.costs.flag_cycles;
    return std::max({queue.free, EndOf(step.issuer) + step.issue_delay, raised});
  }

  void Play(Queue& queue, double start) {
    Step& step = Head(queue);
    ++queue.played;
    if (step.opcode == Opcode::kPipeBarrier) start = std::max(start, queue.done);
    queue.free = start + step.busy;
    queue.done = std::max(queue.done, queue.free + step.latency);
    step.end = step.opcode == Opcode::kSetFlag ? queue.done : queue.free + step.latency;
  }

  const Profile& profile_;
  std::span<const Placement> slots_;
  size_t& room_;
  std::vector<Step> steps_;
  std::vector<Runs> runs_;
  std::array<Queue, isa::kPipeCount> queues_;
  std::array<int32_t, isa::kPipeCount * isa::kPipeCount * isa::kFlagIds> last_set_;
  int32_t issuer_ = kNoStep;
  float issue_delay_ = 0;
  double issuing_ = 0;
  uint32_t first_runs_ = 0;
  int64_t address_ = 0;
  Queue* next_ = nullptr;
};

/// Cores meet only in global memory, so their transfers are played in order of time.
void PlayTogether(std::vector<Core>& cores, MemoryModel& memory, TaskEstimate& estimate) {
  using Waiting = std::pair<double, size_t>;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting;
  const auto advance = [&](size_t core) {
    if (const auto start = cores[core].Advance()) waiting.emplace(*start, core);
  };
  memory.StartTask();
  for (size_t core = 0; core < cores.size(); ++core) advance(core);
  while (!waiting.empty()) {
    const size_t core = waiting.top().second;
    waiting.pop();
    cores[core].Transfer(memory, estimate);
    advance(core);
  }
}

}  // namespace

isa::Pipe TaskEstimate::bound() const {
  return static_cast<Pipe>(std::ranges::max_element(busy) - busy.begin());
}

Result<TaskEstimate> CycleModel::Estimate(const isa::Program& program, int64_t blocks,
                                          std::span<const Placement> slots, int64_t traced_cores,
                                          std::span<const int64_t> size_arguments) {
  if (profile_.costs.clock_mhz == 0) {
    return Errorf(Code::kUnsupported, "profile %s has no cycle model", profile_.name.data());
  }
  std::vector<GlobalBuffer> buffers;
  for (const Placement& slot : slots) buffers.push_back({nullptr, slot.bytes});
  TaskEstimate estimate{.cores = std::min(blocks, profile_.cores)};
  size_t room = kMaxSteps;
  std::vector<Core> cores(estimate.cores, Core(profile_, slots, room));
  for (int64_t block = 0; block < blocks; ++block) {
    Core& core = cores[block % estimate.cores];
    OMLITE_TRY(
        RunBlock({.program = program, .profile = profile_, .buffers = buffers, .sizes = size_arguments},
                 block, nullptr, &core));
    core.Drain();
    if (room > kMaxSteps)
      return Errorf(Code::kLimitExceeded, "the task has too many blocks for the cycle model");
  }
  PlayTogether(cores, memory_, estimate);
  const double launch = static_cast<double>(profile_.costs.launch_ns * profile_.costs.clock_mhz) / 1000;
  estimate.cycles = launch;
  for (int32_t core = 0; core < estimate.cores; ++core) {
    cores[core].Report(core, core < traced_cores, launch, estimate);
  }
  return estimate;
}

}  // namespace omlite::aicore
