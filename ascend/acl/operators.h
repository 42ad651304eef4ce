#pragma once

// The registered single operators, as libacl_op_compiler needs them.

#include <cstddef>
#include <span>

#include "omlite/ascend/acl/call.h"
#include "omlite/ascend/acl/operator_call.h"

namespace omlite::acl {

/// What the C functions say of an operator, unchecked.
struct OperatorArguments {
  const char* type;
  int input_count;
  const aclTensorDesc* const* inputs;
  int output_count;
  const aclTensorDesc* const* outputs;
  const aclopAttr* attributes;
};

OMLITE_API OperatorCall ReadOperatorCall(const OperatorArguments& arguments);
OMLITE_API bool IsRegistered(const OperatorCall& call);
/// From the bytes of its .om file.
OMLITE_API void RegisterOperator(std::span<const std::byte> file);
/// There is a buffer for each of the call's tensors.
OMLITE_API void QueueOperator(const OperatorCall& call, const aclDataBuffer* const* inputs,
                              const aclDataBuffer* const* outputs, aclrtStream stream);
void ForgetOperators();

}  // namespace omlite::acl
