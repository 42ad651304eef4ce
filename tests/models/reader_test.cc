#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "omlite/engine/task_monitor.h"
#include "omlite/models/checksum.h"
#include "omlite/models/contents.h"
#include "omlite/models/header.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

using om::Region;

/// Makes the checksums true again, as someone would who forges a file.
void Reseal(std::vector<std::byte>& file, uint64_t version = om::kFormatVersion) {
  om::Header header;
  std::memcpy(&header, file.data(), sizeof header);
  header.version = version;
  header.description_checksum = om::Checksum(&file[sizeof header], header.description_bytes);
  header.header_checksum = om::HeaderChecksum(header);
  std::memcpy(file.data(), &header, sizeof header);
}

/// Ends a run that a forged loop would make endless.
class TaskBudget final : public engine::TaskMonitor {
 public:
  Status OnTask(const engine::DueTask& due) override {
    return ++tasks_ > 100 || due.task.blocks > 100 ? Errorf(Code::kLimitExceeded, "enough") : due.Execute();
  }

 private:
  int tasks_ = 0;
};

om::CoreTask& FirstCoreTask(om::Image& image) { return std::get<om::CoreTask>(image.plans[0].tasks[1].work); }
om::CpuTask& FirstCpuTask(om::Image& image) { return std::get<om::CpuTask>(image.plans[0].tasks[2].work); }

void CheckRefused(std::string_view reason, void (*spoil)(om::Image&)) {
  om::Image image = EverythingImage();
  spoil(image);
  CheckFails(Load(image), reason);
}

TEST_CASE("an intermediate must lie inside the arena") {
  om::Image image = EverythingImage();
  const om::Intermediate fitting{
      "t", {DataType::kF32, {4}}, 0, DataType::kF16, image.plans[0].arena_bytes - 8, {2, 2}, {1, 2}};
  image.plans[0].intermediates = {fitting};
  CHECK(Must(Load(image)).contents().plans[0].intermediates[0].strides[1] == 2);
  std::vector<om::Intermediate> spoilt(6, fitting);
  spoilt[0].arena_offset += 1;
  spoilt[1].strides = {-1, 2};
  spoilt[2].strides = {1, INT64_MAX};
  spoilt[3].sizes = {2, 1};
  spoilt[4].task = -1;
  spoilt[5].stored_dtype = DataType::kUndefined;
  for (const om::Intermediate& tensor : spoilt) {
    image.plans[0].intermediates = {tensor};
    CheckFails(Load(image), "intermediate 0 has no task or is outside the arena");
  }
}

TEST_CASE("every truncation and every flipped bit is refused") {
  std::vector<std::byte> file = BytesOf(EverythingImage());
  Must(Model::FromMemory(file));
  size_t wrong = 0;
  for (size_t size = 0; size < file.size(); ++size) {
    const auto model = Model::FromCopy(std::span(file).first(size));
    wrong += model.code() != Code::kDamagedFile ||
             (size >= 8 && std::strstr(model.message(), "truncated") == nullptr);
  }
  for (std::byte& byte : file) {
    for (int bit = 0; bit < 8; ++bit) {
      byte ^= std::byte{1} << bit;
      wrong += Model::FromMemory(file).code() != Code::kDamagedFile;
      byte ^= std::byte{1} << bit;
    }
  }
  CHECK(wrong == 0);
  file.back() ^= std::byte{1};
  CheckFails(Model::FromMemory(file), "checksum of its weights");
  file.emplace_back();
  CheckFails(Model::FromMemory(file), "too long");
}

TEST_CASE("a forged description is refused, or runs inside its own memory") {
  const std::vector<std::byte> intact = BytesOf(EverythingImage());
  const size_t end = sizeof(om::Header) + Must(om::ReadHeader(intact)).description_bytes;
  std::vector<uint8_t> masks = {0x01, 0x04, 0x80};
  if (std::getenv("OMLITE_TEST_FULL") != nullptr)
    for (int mask = 2; mask < 256; mask += 3) masks.push_back(mask);
  constexpr size_t kGuard = 4096;
  alignas(kAlignment) std::array<std::byte, 3 * kGuard> memory;
  size_t refused = 0;
  size_t ran = 0;
  size_t escaped = 0;
  for (size_t at = sizeof(om::Header); at < end; ++at) {
    for (const uint8_t mask : masks) {
      std::vector<std::byte> file = intact;
      file[at] ^= std::byte{mask};
      Reseal(file);
      const Result<Model> model = Model::FromMemory(file);
      refused += model ? 0 : 1;
      if (!model || model->arena_bytes() > kGuard) continue;
      const std::span arena = std::span(memory).subspan(kGuard, model->arena_bytes());
      memory.fill(std::byte{0xA5});
      std::fill(arena.begin(), arena.end(), std::byte{0});
      TaskBudget budget;
      ran += Must(Session::Create(*model, {.arena = arena, .monitor = &budget})).Run() ? 1 : 0;
      std::fill(arena.begin(), arena.end(), std::byte{0xA5});
      escaped += std::memcmp(memory.data(), memory.data() + 1, memory.size() - 1) != 0 ||
                 std::memcmp(&file[end], &intact[end], file.size() - end) != 0;
    }
  }
  CHECK(escaped == 0);
  CHECK(refused > 1000);
  CHECK(ran > 1000);
}

TEST_CASE("a file of another kind is named for what it is") {
  const Scratch folder;
  CheckFails(Model::Open(folder / "none.om"), "none.om: cannot open the file: No such file");
  CHECK(Model::Open(folder / "none.om").code() == Code::kIo);
  CheckFails(Model::Open(folder.path()), "a folder");
  CheckFails(Model::Open(std::string(5000, 'a')), "path must be under");
  CheckFails(Model::Open(folder.Write("a", "")), "empty");
  CheckFails(Model::Open(folder.Write("a", "version https://git-lfs.github.com/spec/v1\n")),
             "Git LFS pointer");
  CheckFails(Model::Open(folder.Write("a", "\x08\x07\x12\x07pytorch")), "convert it with atc-lite");
  CheckFails(Model::Open(folder.Write("a", "IMOD....")), "Huawei's atc");
  CheckFails(Model::Open(folder.Write("a", "OMLITE\n\x01......")), "copied as text");
  CheckFails(Model::Open(folder.Write("a", "hello")), "not an omlite .om file");
}

TEST_CASE("a newer file says which version it needs") {
  std::vector<std::byte> file = BytesOf(DoublingImage());
  Reseal(file, 7);
  CheckFails(Model::FromMemory(file), "format version 7");
  CHECK(Model::FromMemory(file).code() == Code::kNewerFormat);
}

TEST_CASE("buffers must be aligned, inside their regions, and writable where they are written") {
  CheckRefused("task 3: slot 0: 32 bytes at offset 4",
               [](om::Image& image) { FirstCoreTask(image).slots[0].offset = 4; });
  CheckRefused("outside their region", [](om::Image& image) { FirstCoreTask(image).slots[1].offset = -4; });
  CheckRefused("outside their region",
               [](om::Image& image) { FirstCoreTask(image).slots[1].bytes = INT64_MAX; });
  CheckRefused("misaligned", [](om::Image& image) { FirstCoreTask(image).slots[1].offset = 2; });
  CheckRefused("writes to an input",
               [](om::Image& image) { FirstCoreTask(image).slots[0] = {Region::kInput, 0, 0, 32}; });
  CheckRefused("writes to the weights",
               [](om::Image& image) { FirstCpuTask(image).outputs[0].buffer.region = Region::kWeights; });
  CheckRefused("does not exist", [](om::Image& image) { FirstCoreTask(image).slots[0].index = 3; });
  CheckRefused("differ in size", [](om::Image& image) { FirstCpuTask(image).inputs[0].buffer.bytes = 4; });
  CheckRefused("input 1 is misaligned", [](om::Image& image) { image.plans[0].inputs[1].arena_offset = 8; });
  CheckRefused("output 2 is misaligned or outside",
               [](om::Image& image) { image.plans[0].outputs[2].shape_offset = image.plans[0].arena_bytes; });
  CheckRefused("state 0", [](om::Image& image) { image.states[0].initial_offset = image.weights.bytes(); });
}

TEST_CASE("tasks must be whole and legal") {
  CheckRefused("no program 9", [](om::Image& image) { FirstCoreTask(image).program = 9; });
  CheckRefused("2 buffers for a program with 3",
               [](om::Image& image) { FirstCoreTask(image).slots.pop_back(); });
  CheckRefused("the limit is", [](om::Image& image) { FirstCoreTask(image).blocks = kMaxBlocks + 1; });
  CheckRefused("no AI CPU kernel 9999",
               [](om::Image& image) { FirstCpuTask(image).kernel = aicpu::KernelId{9999}; });
  CheckRefused("task 4", [](om::Image& image) { FirstCpuTask(image).ints[0] = 9; });
  CheckRefused("LEGAL_", [](om::Image& image) { image.profile = StagedProfile(); });
  CheckRefused("program 2", [](om::Image& image) { image.programs.Add({0xFF}); });
  CheckRefused("not one bool", [](om::Image& image) {
    std::get<om::BranchTask>(image.plans[0].tasks[0].work).condition.bytes = 0;
  });
  CheckRefused("no plan", [](om::Image& image) { image.plans.clear(); });
  CheckRefused("different inputs", [](om::Image& image) { image.plans.emplace_back(); });
}

TEST_CASE("nesting is bounded") {
  om::Image image = DoublingImage();
  std::vector<om::Task>& tasks = image.plans[0].tasks;
  const auto nest = [&] { tasks = {{om::BranchTask{{Region::kArena, 0, 0, 1}, {}, tasks}}}; };
  for (size_t depth = 0; depth < kMaxTaskNesting; ++depth) nest();
  Must(Load(image));
  nest();
  CheckFails(Load(image), "nested");
}

}  // namespace
}  // namespace omlite::test
