// Forges a plan's table of sizes, and what refers to it.

#include "omlite/tests/fuzz/mutators.h"

namespace omlite::fuzz {
namespace {

using Uses = std::vector<om::SizeEntry*>;

void AddUses(std::vector<om::SizeEntry>& entries, Uses& uses) {
  for (om::SizeEntry& entry : entries) uses.push_back(&entry);
}

void CollectTasks(std::vector<om::Task>& list, std::vector<om::Task*>& tasks) {
  for (om::Task& task : list) {
    tasks.push_back(&task);
    if (auto* loop = std::get_if<om::LoopTask>(&task.work)) CollectTasks(loop->body, tasks);
    if (auto* branch = std::get_if<om::BranchTask>(&task.work)) {
      CollectTasks(branch->then_tasks, tasks);
      CollectTasks(branch->else_tasks, tasks);
    }
  }
}

class SizeForger {
 public:
  SizeForger(om::Plan& plan, Dice& dice) : plan_(plan), dice_(dice) { CollectTasks(plan.tasks, tasks_); }

  void Forge() {
    const int64_t way = dice_.Below(12);
    if (way < 2) return ChangeVariable();
    if (way < 6 && !plan_.size_steps.empty()) return ChangeStep();
    if (way == 6) return DropGuards();
    if (way == 7 && !tasks_.empty()) return ChangeList(dice_.Pick(tasks_)->sizes);
    ChangeUse();
  }

 private:
  int64_t entries() const { return std::ssize(plan_.variables) + std::ssize(plan_.size_steps); }
  /// At times `limit` itself, which is one too far.
  om::SizeEntry EntryBelow(int64_t limit) { return static_cast<om::SizeEntry>(dice_.Below(limit + 1)); }
  SizeOperation AnyOperation() { return static_cast<SizeOperation>(dice_.Below(8)); }

  void ChangeVariable() {
    SizeVariable& variable = dice_.Pick(plan_.variables);
    if (dice_.OneIn(8)) {
      variable.from_data = !variable.from_data;
      return;
    }
    int64_t& end = dice_.OneIn(2) ? variable.low : variable.high;
    end = dice_.Vary(end);
  }

  void ChangeStep() {
    const int64_t index = dice_.Below(std::ssize(plan_.size_steps));
    const int64_t entry = std::ssize(plan_.variables) + index;
    om::SizeStep& step = plan_.size_steps[index];
    if (step.operation == SizeOperation::kConstant && !dice_.OneIn(4)) {
      step.left = dice_.Vary(step.left);
    } else if (dice_.OneIn(2)) {
      step.operation = AnyOperation();
    } else {
      step = {AnyOperation(), EntryBelow(entry), EntryBelow(entry)};
    }
  }

  /// Lets a run go on at sizes that the tasks were not made for.
  void DropGuards() {
    for (om::Task* task : tasks_) {
      if (auto* size = std::get_if<om::SizeTask>(&task->work)) size->guards.clear();
    }
  }

  void ChangeList(std::vector<om::SizeEntry>& list) {
    if (dice_.OneIn(3)) return list.clear();
    dice_.Rearrange(list);
  }

  /// Points one use at another entry, or at a new one that is near its own.
  void ChangeUse() {
    Uses uses;
    for (om::Task* task : tasks_) {
      AddUses(task->sizes, uses);
      auto* size = std::get_if<om::SizeTask>(&task->work);
      if (size == nullptr) continue;
      uses.push_back(&size->variable);
      for (om::Guard& guard : size->guards) uses.insert(uses.end(), {&guard.left, &guard.right});
    }
    for (auto* ports : {&plan_.inputs, &plan_.outputs}) {
      for (om::Port& port : *ports) AddUses(port.sizes, uses);
    }
    AddUses(plan_.state_sizes, uses);
    if (uses.empty()) return;
    om::SizeEntry& use = *dice_.Pick(uses);
    if (dice_.OneIn(2)) {
      use = EntryBelow(entries());
      return;
    }
    const auto constant = static_cast<om::SizeEntry>(entries());
    plan_.size_steps.push_back({SizeOperation::kConstant, dice_.Vary(4)});
    plan_.size_steps.push_back({dice_.OneIn(2) ? SizeOperation::kAdd : SizeOperation::kMul, use, constant});
    use = constant + 1;
  }

  om::Plan& plan_;
  Dice& dice_;
  std::vector<om::Task*> tasks_;
};

}  // namespace

void ForgeSizes(om::Plan& plan, Dice& dice) { SizeForger(plan, dice).Forge(); }

}  // namespace omlite::fuzz
