#pragma once

#include <string>
#include <vector>

#include "omlite/engine/model.h"
#include "omlite/models/pages.h"

namespace omlite::python {

/// omlite.Model. It keeps the file's bytes, so that it can save them.
struct HeldModel {
  static Result<HeldModel> Of(Result<om::Pages> file);

  om::Pages file;
  Model model;
  std::vector<std::string> notes;
};

}  // namespace omlite::python
