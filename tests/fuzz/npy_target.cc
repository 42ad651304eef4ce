#include "omlite/tests/fuzz/targets.h"
#include "omlite/tools/files/npy.h"

namespace omlite::fuzz {

Outcome TryNpy(std::string_view input, Patience /*patience*/) {
  const Result<Tensor> tensor = tools::ParseNpy(input);
  if (!tensor) return {tensor.status()};
  const Result<std::string> file = tools::SerializeNpy(*tensor);
  const Result<Tensor> again = file ? tools::ParseNpy(*file) : file.status();
  return {again.status(), again && *again == *tensor ? "" : "the tensor changes when it is written and read"};
}

}  // namespace omlite::fuzz
