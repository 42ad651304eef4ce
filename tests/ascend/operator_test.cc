#include <acl/acl_op_compiler.h>

#include <bit>
#include <cmath>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

struct Operand {
  std::vector<int64_t> shape;
  Floats values;
  aclFormat format = ACL_FORMAT_ND;
  aclDataType type = ACL_FLOAT;
};

/// One call, with the attributes that have been set on it. The last operand is the output, with its result.
class Call {
 public:
  Call(Acl& acl, const char* type, const std::vector<Operand>& operands)
      : type_(type),
        wanted_(operands.back().values),
        tolerance_(operands.back().type == ACL_FLOAT ? 1e-5 : 0) {
    for (const auto& [shape, values, format, dtype] : operands) {
      descs_.push_back(aclCreateTensorDesc(dtype, static_cast<int>(shape.size()), shape.data(), format));
      buffers_.push_back(acl.Buffer(descs_.size() < operands.size() ? values : Floats(values.size(), -99)));
    }
  }
  Call(const Call&) = delete;
  ~Call() {
    for (const aclTensorDesc* desc : descs_) aclDestroyTensorDesc(desc);
    aclopDestroyAttr(attributes);
  }

  Call& With(const char* name, const std::vector<int64_t>& values) {
    Do(aclopSetAttrListInt(attributes, name, static_cast<int>(values.size()), values.data()));
    return *this;
  }
  aclError Execute() {
    return aclopExecuteV2(type_, count(), descs_.data(), buffers_.data(), 1, &descs_.back(), &buffers_.back(),
                          attributes, nullptr);
  }
  aclError Compile(aclopCompileType source = ACL_COMPILE_SYS) {
    return aclopCompile(type_, count(), descs_.data(), 1, &descs_.back(), attributes, ACL_ENGINE_SYS, source,
                        nullptr);
  }
  aclError CompileAndExecute() {
    return aclopCompileAndExecuteV2(type_, count(), descs_.data(), buffers_.data(), 1, &descs_.back(),
                                    &buffers_.back(), attributes, ACL_ENGINE_SYS, ACL_COMPILE_SYS, nullptr,
                                    nullptr);
  }
  aclError ExecuteV1() {
    return aclopExecute(type_, count(), descs_.data(), buffers_.data(), 1, &descs_.back(), &buffers_.back(),
                        attributes, nullptr);
  }
  aclError CompileAndExecuteV1() {
    return aclopCompileAndExecute(type_, count(), descs_.data(), buffers_.data(), 1, &descs_.back(),
                                  &buffers_.back(), attributes, ACL_ENGINE_SYS, ACL_COMPILE_SYS, nullptr,
                                  nullptr);
  }
  aclError Cast() { return aclopCast(descs_[0], buffers_[0], descs_[1], buffers_[1], 0, nullptr); }
  aclError ExecuteByHandle() {
    aclopHandle* handle = nullptr;
    if (const aclError code =
            aclopCreateHandle(type_, count(), descs_.data(), 1, &descs_.back(), attributes, &handle))
      return code;
    Refused(aclopExecWithHandle(handle, 9, buffers_.data(), 1, &buffers_.back(), nullptr), kBad,
            "the handle has");
    const aclError code = aclopExecWithHandle(handle, count(), buffers_.data(), 1, &buffers_.back(), nullptr);
    aclopDestroyHandle(handle);
    aclopDestroyHandle(handle);
    CheckReason("the operator handle has been destroyed");
    return code;
  }
  void Check(aclError (Call::*run)() = &Call::CompileAndExecute) {
    Do((this->*run)());
    Do(aclrtSynchronizeStream(nullptr));
    const Floats got = Download(buffers_.back());
    for (size_t i = 0; i < got.size(); ++i)
      CHECK_MESSAGE(std::abs(got[i] - wanted_[i]) <= tolerance_ * std::abs(wanted_[i]), std::string(type_));
  }

  aclopAttr* const attributes = aclopCreateAttr();

 private:
  int count() const { return static_cast<int>(descs_.size()) - 1; }

  const char* type_;
  Floats wanted_;
  double tolerance_;  ///< Other types are compared by their bits.
  std::vector<aclTensorDesc*> descs_;
  std::vector<aclDataBuffer*> buffers_;
};

TEST_CASE("operators compile on demand, by Ascend's names and by ONNX's") {
  Acl acl;
  const Operand x{{2, 2}, {1, -2, 3, 4}};
  const Operand row{{2}, {2, 3}};
  Call(acl, "Add", {x, row, {{2, 2}, {3, 1, 5, 7}}}).Check();
  Call(acl, "Mul", {x, row, {{2, 2}, {2, -6, 6, 12}}}).Check();
  Call(acl, "Pow", {x, row, {{2, 2}, {1, -8, 9, 64}}}).Check();
  Call(acl, "Relu", {x, {{2, 2}, {1, 0, 3, 4}}}).Check();
  Call(acl, "Cast", {{{1}, {std::bit_cast<float>(3)}, ACL_FORMAT_ND, ACL_INT32}, {{1}, {3}}}).Check();
  Call(acl, "ArgMaxD", {row, {{1}, {std::bit_cast<float>(1)}, ACL_FORMAT_ND, ACL_INT32}}).Check();
  Call mirror(acl, "Transpose", {x, {{2, 2}, {1, 3, -2, 4}}});
  const uint8_t order[] = {7, 0};
  Do(aclopSetAttrListBool(mirror.attributes, "perm", 2, order));
  mirror.Check();
  Call(acl, "SoftmaxV2", {{{2, 1}, {0, std::log(3.0F)}}, {{2, 1}, {0.25, 0.75}}}).With("axes", {0}).Check();
  Call(acl, "ReduceMean", {x, {{2, 1}, {-0.5, 3.5}}}).With("axes", {1}).Check();
  Call(acl, "MatMul", {x, x, {{2, 2}, {-5, -10, 15, 10}}}).Check();
  Call product(acl, "MatMul", {x, x, row, {{2, 2}, {7, -2, -3, 28}}});
  Do(aclopSetAttrBool(product.attributes, "transpose_x2", 1));
  product.Check();
  Call leaky(acl, "LeakyRelu", {x, {{2, 2}, {1, -1, 3, 4}}});
  Do(aclopSetAttrFloat(leaky.attributes, "alpha", 0.5F));
  Do(leaky.Compile());
  leaky.Check(&Call::Execute);
  Call joined(acl, "Concat", {row, row, {{4}, {2, 3, 2, 3}}});
  Do(aclopSetAttrInt(joined.attributes, "axis", 0));
  joined.Check();
}

TEST_CASE("each way of calling an operator runs it") {
  Acl acl;
  Do(aclSetCompileopt(ACL_PRECISION_MODE, "force_fp16"));
  Do(aclopSetCompileFlag(ACL_OP_COMPILE_FUZZ));
  Refused(aclSetCompileopt(ACL_PRECISION_MODE, nullptr), kBad, "value is null");
  const std::vector<Operand> operands = {{{1}, {std::bit_cast<float>(4097)}, ACL_FORMAT_ND, ACL_INT32},
                                         {{1}, {4097}}};
  Call first(acl, "Cast", operands);
  Refused(first.Cast(), ACL_ERROR_OP_NOT_FOUND, "no operator Cast");
  Refused(first.ExecuteByHandle(), ACL_ERROR_OP_NOT_FOUND, "no operator Cast");
  Do(aclopSetAttrDataType(first.attributes, "dst_type", ACL_INT8));
  Refused(first.CompileAndExecuteV1(), ACL_ERROR_GE_FAILURE, "'dst_type'");
  Do(aclopSetAttrDataType(first.attributes, "dst_type", ACL_FLOAT));
  first.Check(&Call::CompileAndExecuteV1);
  for (const auto way : {&Call::Cast, &Call::ExecuteV1, &Call::ExecuteByHandle})
    Call(acl, "Cast", operands).Check(way);
  aclopDestroyAttr(first.attributes);
  Refused(first.Execute(), kBad, "the attribute set has been destroyed");
}

TEST_CASE("operators keep their declared types on a chip") {
  Acl acl({{"OMLITE_ACL_SOC", "Ascend310P3"}});
  const Operand fine{{1, 1}, {4097}};  // f16 cannot hold it
  Call(acl, "MatMul", {fine, {{1, 1}, {1}}, fine}).Check();
  const auto integer = [](int32_t value) {
    return Operand{{1}, {std::bit_cast<float>(value)}, ACL_FORMAT_ND, ACL_INT32};
  };
  Call(acl, "Pow", {integer(3), integer(19), integer(1'162'261'467)}).Check();
  const auto halves = [](float a, float b) {
    const uint32_t bits = aclFloatToFloat16(a) | (uint32_t{aclFloatToFloat16(b)} << 16);
    return Operand{{2}, {std::bit_cast<float>(bits)}, ACL_FORMAT_ND, ACL_FLOAT16};
  };
  Call(acl, "Add", {halves(1, 2), halves(0.5, 1), halves(1.5, 3)}).Check();
}

TEST_CASE("Conv2D follows each operand's format") {
  Acl acl;
  // Two channels, 1 2 3 and 4 5 6, with one zero on their left. The filters are (1 1, 0 0) and (0 1, 10 0).
  const Operand planar{{1, 2, 1, 3}, {1, 2, 3, 4, 5, 6}, ACL_FORMAT_NCHW};
  const Operand packed{{1, 1, 3, 2}, {1, 4, 2, 5, 3, 6}, ACL_FORMAT_NHWC};
  const Operand oihw{{2, 2, 1, 2}, {1, 1, 0, 0, 0, 1, 10, 0}, ACL_FORMAT_NCHW};
  const Operand hwio{{1, 2, 2, 2}, {1, 0, 0, 10, 1, 1, 0, 0}, ACL_FORMAT_HWCN};
  Call(acl, "Conv2D", {planar, hwio, {{1, 2, 1, 2}, {1, 5, 1, 53}, ACL_FORMAT_NCHW}})
      .With("strides", {1, 1, 1, 2})
      .With("pads", {0, 0, 1, 0})
      .Check();
  Call biased(acl, "Conv2D",
              {packed, oihw, {{2}, {100, 200}}, {{1, 1, 2, 2}, {101, 201, 105, 253}, ACL_FORMAT_NHWC}});
  Do(aclopSetAttrString(biased.attributes, "data_format", "NHWC"));
  biased.With("strides", {1, 1, 2, 1}).With("pads", {0, 0, 1, 0}).Check();
  Refused(biased.With("strides", {1, 1, 1, 2}).Compile(), ACL_ERROR_GE_FAILURE, "1 for N and C");
  Refused(Call(acl, "Conv", {packed, oihw, packed}).Compile(), ACL_ERROR_GE_FAILURE, "NHWC");
}

TEST_CASE("an operator that cannot be compiled says why") {
  Acl acl;
  const Operand x{{2}, {1, 2}};
  Refused(Call(acl, "Frobnicate", {x, x}).CompileAndExecute(), ACL_ERROR_GE_FAILURE, "Frobnicate");
  Refused(Call(acl, "Relu", {x, {{1}, {0}}}).Compile(), ACL_ERROR_GE_FAILURE, "declared as f32[1]");
  Refused(Call(acl, "Relu", {{{-1}, {0}}, x}).Compile(), ACL_ERROR_GE_FAILURE, "fixed shapes");
  Refused(Call(acl, "Relu", {{{2}, {1, 2}, ACL_FORMAT_FRACTAL_NZ}, x}).Compile(), ACL_ERROR_GE_FAILURE,
          "FRACTAL_NZ");
  Refused(Call(acl, "Relu", {{{2}, {1, 2}, ACL_FORMAT_ND, ACL_STRING}, x}).Compile(),
          ACL_ERROR_UNSUPPORTED_DATA_TYPE, "13");
  Refused(Call(acl, "SoftmaxV2", {x, x}).With("magic", {}).Compile(), ACL_ERROR_GE_FAILURE, "'magic'");
  Call call(acl, "Relu", {x, x});
  Refused(call.Compile(ACL_COMPILE_UNREGISTERED), ACL_ERROR_FEATURE_UNSUPPORTED, "ACL_COMPILE_SYS");
  Do(aclopSetAttrListFloat(call.attributes, "magic", 2, x.values.data()));
  Refused(call.Compile(), ACL_ERROR_GE_FAILURE, "'magic'");
  for (const int code : {aclopSetAttrBool(nullptr, "a", 1), aclopSetAttrInt(call.attributes, nullptr, 1),
                         aclopSetAttrFloat(nullptr, "a", 1), aclopSetAttrDataType(nullptr, "a", ACL_FLOAT),
                         aclopSetAttrListBool(call.attributes, "a", 1, nullptr),
                         aclopSetAttrString(call.attributes, "a", nullptr),
                         aclopSetAttrListInt(call.attributes, "a", 1, nullptr),
                         aclopSetAttrListFloat(call.attributes, "a", -1, x.values.data()),
                         aclopExecute("Relu", 1, nullptr, nullptr, 1, nullptr, nullptr, nullptr, nullptr)})
    CHECK(code == ACL_ERROR_INVALID_PARAM);
}

TEST_CASE("--singleop makes what aclopSetModelDir and aclopLoad register") {
  Acl acl;
  const std::string tensor = R"([{"format": "ND", "shape": [1, 2], "type": "float32"}])";
  const std::string entry = R"({"op": "SoftmaxV2", "input_desc": )" + tensor + R"(, "output_desc": )" +
                            tensor + R"(, "attr": [{"name": "axes", "type": "list_int", "value": [1]}]})";
  acl.Write("bad.json", "[" + entry + R"(, {"op": "Relu", "input_desc": [{"type": "real"}]}])");
  acl.CheckRefuses({"atc-lite", "--singleop=bad.json", "--output=ops"}, 1,
                   "operator 1: input_desc 0: 'real'");
  Refused(aclopSetModelDir((acl / "ops").c_str()), ACL_ERROR_INVALID_FILE, "cannot read");
  acl.Convert("g (float[1] x) => (float[1] y) { y = Neg(x) }");
  Refused(aclopSetModelDir(acl.path().c_str()), ACL_ERROR_READ_MODEL_FAILURE, "holds no output");
  const std::string whole = acl.Read("net.om");
  Refused(aclopLoad(whole.data(), whole.size()), ACL_ERROR_PARSE_MODEL, "whole model");

  acl.Write("list.json", "[" + entry + "]");
  acl.MustRun({"atc-lite", "--singleop=list.json", "--output=ops", "--soc_version=Ascend310"});
  const Operand x{{1, 2}, {3, 3}};
  Call call(acl, "SoftmaxV2", {x, {{1, 2}, {0.5, 0.5}}});
  Refused(call.Execute(), ACL_ERROR_OP_NOT_FOUND, "--singleop");
  SUBCASE("from a folder") { Do(aclopSetModelDir(acl.path().c_str())); }
  SUBCASE("from memory") {
    const std::string file = acl.Read("ops/0_SoftmaxV2_0_2_1_2_0_2_1_2.om");
    Do(aclopLoad(file.data(), file.size()));
  }
  Refused(call.Execute(), ACL_ERROR_OP_ATTR_NOT_MATCH, "nearest has (axes=[1])");
  call.With("axes", {1}).Check(&Call::Execute);
  Refused(Call(acl, "SoftmaxV2", {{{2}, {1, 1}}, x}).Execute(), ACL_ERROR_OP_INPUT_NOT_MATCH, "f32[2]");
  Refused(Call(acl, "SoftmaxV2", {x, {{2}, {1, 1}}}).Execute(), ACL_ERROR_OP_OUTPUT_NOT_MATCH, "f32[2]");
  Refused(Call(acl, "SoftmaxV2", {{{1, 2}, {1}}, x}).With("axes", {1}).Execute(),
          ACL_ERROR_OP_INPUT_NOT_MATCH, "buffer has 4");
}

}  // namespace
}  // namespace omlite::test
