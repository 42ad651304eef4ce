// libFuzzer's hooks for one target, which the build names in OMLITE_FUZZ_TRY and OMLITE_FUZZ_MUTATE.

#include <cstdlib>
#include <cstring>

#include "omlite/tests/fuzz/mutators.h"
#include "omlite/tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);
extern "C" void __sanitizer_report_error_summary(const char* summary);

namespace omlite::fuzz {
namespace {

std::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// The size of the changed file, or 0 if there is none that fits.
size_t MutateInto(std::span<uint8_t> room, std::string_view input, std::string_view other, Dice& dice) {
  const std::string changed = OMLITE_FUZZ_MUTATE(input, other, dice);
  if (changed.size() > room.size()) return 0;
  std::memcpy(room.data(), changed.data(), changed.size());
  return changed.size();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Outcome outcome = OMLITE_FUZZ_TRY(AsText(data, size), Patience(200));
  if (outcome.fault.empty()) return 0;
  // Unlike standard error, the sanitizers' output stays open under -close_fd_mask.
  __sanitizer_report_error_summary(("FAULT: " + outcome.fault).c_str());
  std::abort();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  Dice dice(seed);
  const bool by_bytes = dice.Below(100) < OMLITE_FUZZ_BYTES_PERCENT;
  const size_t changed = by_bytes ? 0 : MutateInto({data, room}, AsText(data, size), "", dice);
  return changed != 0 ? changed : LLVMFuzzerMutate(data, size, room);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* out, size_t room, unsigned seed) {
  Dice dice(seed);
  return MutateInto({out, room}, AsText(data, size), AsText(other, other_size), dice);
}

}  // namespace omlite::fuzz
