#pragma once

#include <string>

#include "omlite/ascend/acl/operator_call.h"
#include "omlite/compiler/compile.h"

namespace omlite::acl {

/// Compiles one operator, by Ascend's name or ONNX's, into a model that carries the call's signature. Fails
/// unless it gives exactly the outputs that the call declares. Only std::bad_alloc is ever thrown.
Result<CompiledModel> CompileOperator(const OperatorCall& call, CompileOptions options);

}  // namespace omlite::acl
