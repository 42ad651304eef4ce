// libacl_op_compiler.so.

#include <acl/acl_op_compiler.h>

#include "omlite/ascend/acl/operators.h"
#include "omlite/ascend/op_compiler/single_operator.h"

namespace omlite::acl {
namespace {

OperatorCall CompileIfNew(const OperatorArguments& arguments, aclopCompileType source) {
  if (source != ACL_COMPILE_SYS)
    Fail(ACL_ERROR_FEATURE_UNSUPPORTED,
         "operators cannot be built from source; compileFlag must be ACL_COMPILE_SYS");
  OperatorCall call = ReadOperatorCall(arguments);
  if (IsRegistered(call)) return call;
  const CompiledModel compiled =
      OrFail(CompileOperator(call, {.soc_version = CurrentSettings()->soc}), ACL_ERROR_GE_FAILURE);
  RegisterOperator(OrFail(compiled.Bytes(), ACL_ERROR_GE_FAILURE));
  return call;
}

}  // namespace
}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclopCompile(const char* type, int input_count, const aclTensorDesc* const input_descs[],
                      int output_count, const aclTensorDesc* const output_descs[],
                      const aclopAttr* attributes, aclopEngineType /*engine*/, aclopCompileType source,
                      const char* /*path*/) {
  return acl::Guard(__func__, [&] {
    CompileIfNew({type, input_count, input_descs, output_count, output_descs, attributes}, source);
  });
}

aclError aclopCompileAndExecute(const char* type, int input_count, const aclTensorDesc* const input_descs[],
                                const aclDataBuffer* const inputs[], int output_count,
                                const aclTensorDesc* const output_descs[], aclDataBuffer* const outputs[],
                                const aclopAttr* attributes, aclopEngineType /*engine*/,
                                aclopCompileType source, const char* /*path*/, aclrtStream stream) {
  return acl::Guard(__func__, [&] {
    QueueOperator(
        CompileIfNew({type, input_count, input_descs, output_count, output_descs, attributes}, source),
        inputs, outputs, stream);
  });
}

aclError aclopCompileAndExecuteV2(const char* type, int input_count, aclTensorDesc* input_descs[],
                                  aclDataBuffer* inputs[], int output_count, aclTensorDesc* output_descs[],
                                  aclDataBuffer* outputs[], aclopAttr* attributes, aclopEngineType /*engine*/,
                                  aclopCompileType source, const char* /*path*/, aclrtStream stream) {
  return acl::Guard(__func__, [&] {
    QueueOperator(
        CompileIfNew({type, input_count, input_descs, output_count, output_descs, attributes}, source),
        inputs, outputs, stream);
  });
}

aclError aclSetCompileopt(aclCompileOpt option, const char* value) {
  return acl::Guard(__func__, [&] {
    if (static_cast<unsigned>(option) > ACL_ALLOW_HF32)
      Fail(ACL_ERROR_INVALID_PARAM, "there is no option %d", option);
    NotNull(value, "value");
  });
}

aclError aclopSetCompileFlag(aclOpCompileFlag /*flag*/) { return ACL_SUCCESS; }

}  // extern "C"
