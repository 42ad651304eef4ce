#include "omlite/importers/refusal.h"

#include "omlite/base/sizes.h"

namespace omlite::importer {
namespace {

int64_t NotOverflowed(std::optional<int64_t> size) {
  if (!size) Refuse(Code::kLimitExceeded, "a size does not fit in 64 bits");
  return *size;
}

}  // namespace

void ThrowRefusal(Code code, fmt::string_view format, fmt::format_args arguments) {
  throw Refusal{FormatError(code, format, arguments)};
}

void OrRefuse(const Status& status) {
  if (!status.ok()) throw Refusal{status};
}

int64_t Plus(int64_t a, int64_t b) { return NotOverflowed(CheckedAdd(a, b)); }
int64_t Times(int64_t a, int64_t b) { return NotOverflowed(CheckedMul(a, b)); }

}  // namespace omlite::importer
