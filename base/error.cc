#include "omlite/base/error.h"

namespace omlite {

Status FormatError(Code code, fmt::string_view format, fmt::format_args arguments) {
  return {code, fmt::vformat(format, arguments)};
}

Status At(std::string_view place, const Status& status) {
  return status.ok() ? status : Error(status.code(), "{}: {}", place, status.message());
}

}  // namespace omlite
