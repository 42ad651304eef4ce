#pragma once

#include "omlite/base/tensor.h"
#include "omlite/importers/external_data.h"

namespace onnx {
class TensorProto;
}

namespace omlite::importer {

/// The tensor in `message`, whose raw data it takes without a copy. Refuses with kUnsupported for an element
/// type that omlite lacks.
Tensor TakeTensor(onnx::TensorProto& message, ExternalData& external);

}  // namespace omlite::importer
