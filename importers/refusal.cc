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

std::string Printable(std::string_view text) {
  std::string result;
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    const bool c1_control = previous == 0xC2 && byte >= 0x80 && byte < 0xA0;
    if (c1_control) result.replace(result.size() - 1, 1, "\\xc2");
    if (byte < 0x20 || byte == 0x7F || c1_control) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += static_cast<char>(byte);
    }
    previous = byte;
  }
  return result;
}

std::string Quote(std::string_view text) { return "'" + Printable(text) + "'"; }

int64_t Plus(int64_t a, int64_t b) { return NotOverflowed(CheckedAdd(a, b)); }
int64_t Times(int64_t a, int64_t b) { return NotOverflowed(CheckedMul(a, b)); }

}  // namespace omlite::importer
