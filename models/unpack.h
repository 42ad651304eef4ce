#pragma once

#include "omlite/models/contents.h"
#include "omlite/models/writer.h"

namespace omlite::om {

/// A loaded model as an image again, to change and write back. `bytecodes` has one program for each of the
/// model's, which takes its place. The image borrows the weights from `contents`.
Image Unpack(const Contents& contents, std::vector<std::vector<uint8_t>> bytecodes);

}  // namespace omlite::om
