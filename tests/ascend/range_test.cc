// Models with shape ranges, and the newer calls that describe and run a model.

#include "omlite/tests/ascend/fixture.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

constexpr const char* kRangedSum = "g (float[N,2] a, float[2] b) => (float[N,2] y) { y = Add(a, b) }";

/// As ais_bench does it: any type and format, and the description is gone before the run.
void Describe(aclmdlDataset* dataset, size_t index, const Dims& shape) {
  aclTensorDesc* desc =
      aclCreateTensorDesc(ACL_INT8, static_cast<int>(shape.size()), shape.data(), ACL_FORMAT_NCHW);
  Do(aclmdlSetDatasetTensorDesc(dataset, desc, index));
  aclDestroyTensorDesc(desc);
}

Dims ShapeIn(const aclmdlDataset* dataset) {
  const aclTensorDesc* desc = aclmdlGetDatasetTensorDesc(dataset, 0);
  Dims shape(aclGetTensorDescNumDims(desc));
  for (size_t axis = 0; axis < shape.size(); ++axis) Do(aclGetTensorDescDimV2(desc, axis, &shape[axis]));
  return shape;
}

TEST_CASE("a model with ranges tells of them") {
  const Acl acl;
  const Loaded model(acl.Convert(kRangedSum, {"--input_shape=a:1~8,2"}));
  CHECK(model.DimsBy(aclmdlGetInputDims) == Dims{-1, 2});
  CHECK(model.DimsBy(aclmdlGetOutputDims) == Dims{-1, 2});
  CHECK(aclmdlGetOutputSizeByIndex(model.desc, 0) == 64);
  aclmdlIODimsRange ranges;
  Do(aclmdlGetInputDimsRange(model.desc, 0, &ranges));
  CHECK(ranges.rangeCount == 2);
  CHECK(Dims{ranges.range[0][0], ranges.range[0][1], ranges.range[1][0], ranges.range[1][1]} ==
        Dims{1, 8, 2, 2});
  Do(aclmdlGetInputDimsRange(model.desc, 1, &ranges));
  CHECK(Dims{ranges.range[0][0], ranges.range[0][1]} == Dims{2, 2});
  Refused(aclmdlGetInputDimsRange(model.desc, 2, &ranges), kBad, "no input 2");
  aclmdlIODims dims;
  Refused(aclmdlGetCurOutputDims(model.desc, 0, &dims), 200001, "aclmdlGetDatasetTensorDesc");

  const Loaded geared(acl.Convert(kRangedSum, {"--input_shape=a:-1,2", "--dynamic_batch_size=1,2"}));
  Do(aclmdlGetInputDimsRange(geared.desc, 0, &ranges));
  CHECK(ranges.rangeCount == 0);
}

TEST_CASE("descriptions give a run its shapes, and it describes its outputs") {
  Acl acl;
  const Loaded model(acl.Convert(kRangedSum, {"--input_shape=a:1~8,2"}));
  aclmdlDataset* inputs = acl.Dataset({acl.Buffer({1, 2, 3, 4, 5, 6}), acl.Buffer({10, 20})});
  aclDataBuffer* y = acl.Buffer({0, 0, 0, 0, 9});
  aclmdlDataset* outputs = acl.Dataset({y});
  Refused(aclmdlExecute(model.id, inputs, outputs), ACL_ERROR_MODEL_INPUT_NOT_MATCH,
          "aclmdlSetDatasetTensorDesc");
  Describe(inputs, 0, {2, 2});
  Describe(inputs, 1, {2});
  CHECK(ShapeIn(inputs) == Dims{2, 2});
  Do(aclmdlExecute(model.id, inputs, outputs));
  CHECK(Download(y) == Floats{11, 22, 13, 24, 9});
  CHECK(ShapeIn(outputs) == Dims{2, 2});
  CHECK(aclGetTensorDescSize(aclmdlGetDatasetTensorDesc(outputs, 0)) == 16);

  Describe(inputs, 0, {1, 2});
  Do(aclmdlExecuteAsync(model.id, inputs, outputs, nullptr));
  Describe(inputs, 0, {3, 2});
  Do(aclrtSynchronizeStream(nullptr));
  CHECK(ShapeIn(outputs) == Dims{1, 2});
  Refused(aclmdlExecute(model.id, inputs, outputs), ACL_ERROR_MODEL_OUTPUT_NOT_MATCH, "takes 24 bytes");

  aclDataBuffer* allocated = acl.Buffer(nullptr, 1000);
  Do(aclmdlExecute(model.id, inputs, acl.Dataset({allocated})));
  CHECK(Download(allocated) == Floats{11, 22, 13, 24, 15, 26});
  Do(aclrtFree(aclGetDataBufferAddr(allocated)));

  for (const Dims& wrong : {Dims{9, 2}, Dims{0, 2}, Dims{-1, 2}, Dims{1, 3}, Dims{2}, Dims{INT64_MAX, 2}}) {
    Describe(inputs, 0, wrong);
    Refused(aclmdlExecute(model.id, inputs, outputs), 100000, "'a'");
  }
  Do(aclmdlSetDatasetTensorDesc(inputs, nullptr, 0));
  CHECK(aclmdlGetDatasetTensorDesc(inputs, 0) == nullptr);
}

TEST_CASE("an output may follow a state that grows from run to run") {
  Acl acl;
  const Loaded model(
      acl.Convert("g (float[N] x, float[P] past) => (float[T] y, float[T] present) { present = Concat<axis = "
                  "0>(past, x) y = Neg(present) }",
                  {"--dim", "N=1~2", "--dim", "P=0~8", "--state=present:past"}));
  aclmdlDataset* inputs = acl.Dataset({acl.Buffer({1, 2})});
  aclDataBuffer* y = acl.Buffer(Floats(5));
  for (const int64_t length : {2, 1, 2}) {
    Describe(inputs, 0, {length});
    Do(aclmdlExecute(model.id, inputs, acl.Dataset({y})));
  }
  CHECK(Download(y) == Floats{-1, -2, -1, -1, -2});
}

TEST_CASE("an output that data sizes needs only the room that it takes") {
  Acl acl;
  const Loaded model(
      acl.Convert("g (float[4] x) => (float[K] y) { kept = Cast<to = 9>(x) y = Compress(x, kept) }"));
  aclmdlDataset* inputs = acl.Dataset({acl.Buffer({0, 5, 0, 7})});
  Describe(inputs, 0, {4});
  aclDataBuffer* y = acl.Buffer({0, 0});
  Do(aclmdlExecute(model.id, inputs, acl.Dataset({y})));
  CHECK(Download(y) == Floats{5, 7});
  Refused(aclmdlExecute(model.id, inputs, acl.Dataset({acl.Buffer({0})})), ACL_ERROR_MODEL_OUTPUT_NOT_MATCH,
          "takes 8 bytes");
}

TEST_CASE("aclmdlExecuteV2 runs on a stream and waits, within its timeout") {
  Acl acl;
  const Loaded model(acl.Convert(kRangedSum, {"--input_shape=a:1,2"}));
  aclmdlDataset* inputs = acl.Dataset({acl.Buffer({1, 2}), acl.Buffer({10, 20})});
  aclDataBuffer* y = acl.Buffer({0, 0});
  aclmdlExecConfigHandle* options = aclmdlCreateExecConfigHandle();
  aclrtStream stream = NewStream();
  Do(aclmdlExecuteV2(model.id, inputs, acl.Dataset({y}), stream, options));
  CHECK(Download(y) == Floats{11, 22});

  const int32_t timeout = 20;
  Do(aclmdlSetExecConfigOpt(options, ACL_MDL_STREAM_SYNC_TIMEOUT, &timeout, sizeof timeout));
  Refused(aclmdlSetExecConfigOpt(options, ACL_MDL_STREAM_SYNC_TIMEOUT, &timeout, 8), kBad, "4 bytes");
  Do(aclrtSubscribeReport(1, stream));  // No thread takes the callback, so it holds the stream.
  Do(aclrtLaunchCallback([](void*) {}, nullptr, ACL_CALLBACK_BLOCK, stream));
  Refused(aclmdlExecuteV2(model.id, inputs, acl.Dataset({y}), stream, options),
          ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "20 ms");
  Do(aclrtDestroyStreamForce(stream));
  Do(aclmdlDestroyExecConfigHandle(options));
  Refused(aclmdlDestroyExecConfigHandle(options), kBad, "destroyed");
}

TEST_CASE("a file is described without loading, and a long name is found again") {
  const Acl acl;
  const std::string name(200, 'x');
  const std::string path =
      acl.Convert("g (float[2] " + name + ") => (float[2] y) { y = Relu(" + name + ") }");
  aclmdlDesc* desc = aclmdlCreateDesc();
  Refused(aclmdlGetDescFromFile(desc, "none.om"), 145002, "none.om");
  Refused(aclmdlGetDescFromMem(desc, "text", 4), ACL_ERROR_PARSE_MODEL, "");
  Do(aclmdlGetDescFromFile(desc, path.c_str()));
  aclmdlIODims dims;
  Do(aclmdlGetInputDims(desc, 0, &dims));
  CHECK(std::string(aclmdlGetTensorRealName(desc, dims.name)) == name);
  CHECK(aclmdlGetTensorRealName(desc, "z") == nullptr);
  Do(aclmdlDestroyDesc(desc));
}

TEST_CASE("an output that --out_nodes chooses by its node has that name") {
  const Acl acl;
  const auto name_with = [&](const std::string& flag) {
    acl.MustRun({"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=net", flag});
    const std::string file = acl.Read("net.om");
    aclmdlDesc* desc = aclmdlCreateDesc();
    Do(aclmdlGetDescFromMem(desc, file.data(), file.size()));
    std::string name = aclmdlGetOutputNameByIndex(desc, 0);
    Do(aclmdlDestroyDesc(desc));
    return name;
  };
  const std::string whole = name_with("--out_nodes=logits");
  REQUIRE(whole.ends_with(":0:logits"));
  const std::string node = whole.substr(0, whole.rfind(':'));
  CHECK(name_with("--out_nodes=" + node) == node);
}

}  // namespace
}  // namespace omlite::test
