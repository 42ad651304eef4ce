#include "omlite/tests/fuzz/exercise.h"

namespace omlite::fuzz {

Outcome TryOm(std::string_view input, Patience patience) {
  const Result<Model> model = LoadResealed(input);
  return {model ? Exercise(*model, patience) : model.status()};
}

}  // namespace omlite::fuzz
