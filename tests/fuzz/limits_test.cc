// Models past each stated limit are refused by name, within caps on memory and time.

#include <onnx/onnx_pb.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/models/contents.h"
#include "omlite/tests/fuzz/exercise.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"

namespace omlite::test {
namespace {

struct Caps {
  rlim_t megabytes = 256;
  /// Of CPU time. Each test allows over ten times what it takes, for a slow or busy machine.
  rlim_t seconds = 5;
};

bool Impose(const Caps& caps) {
  const auto set = [](auto resource, rlim_t most) {
    const rlimit limit{most, most};
    return setrlimit(resource, &limit) == 0;
  };
#ifdef OMLITE_SANITIZE  // which reserves terabytes of addresses
  return set(RLIMIT_CPU, 60 * caps.seconds);
#else
  // The stack is that of a small thread.
  return set(RLIMIT_CPU, caps.seconds) && set(RLIMIT_AS, caps.megabytes << 20) && set(RLIMIT_STACK, 1 << 20);
#endif
}

/// The outcome of `work` in a child process under the caps, with the end of its message.
Status Capped(const auto& work, const Caps& caps = {}) {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    const Status status = Impose(caps) ? work() : Status(Code::kInternal, "cannot set the caps");
    const size_t length = std::strlen(status.message());
    dprintf(ends[1], "%s", status.message() + length - std::min<size_t>(length, 1000));
    _exit(static_cast<int>(status.code()));
  }
  close(ends[1]);
  int ending = 0;
  REQUIRE(waitpid(child, &ending, 0) == child);
  char message[1024] = {};
  REQUIRE(read(ends[0], message, sizeof message - 1) >= 0);
  close(ends[0]);
  if (!WIFEXITED(ending)) return Error(Code::kInternal, "the child died of signal {}", WTERMSIG(ending));
  return WEXITSTATUS(ending) == 0 ? Ok() : Status(static_cast<Code>(WEXITSTATUS(ending)), message);
}

void CheckLimit(const Status& status, const std::string& words) {
  CheckFails(status, words);
  CHECK(status.code() == Code::kLimitExceeded);
}

Status Converts(const std::vector<std::byte>& file, const Caps& caps = {}) {
  return Capped([&] { return Compile(file).status(); }, caps);
}

/// `pattern` for each step, with {0} as the step's number and {1} as the next.
std::string Steps(int count, std::string_view pattern) {
  std::string text;
  for (int step = 0; step < count; ++step) text += fmt::format(fmt::runtime(pattern), step, step + 1) + "\n";
  return text;
}

/// A length-delimited field in Protobuf's wire format.
std::string Field(int number, const std::string& bytes) {
  std::string field(1, static_cast<char>((number << 3) | 2));
  size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7) field += static_cast<char>(size | 0x80);
  return field + static_cast<char>(size) + bytes;
}

std::vector<std::byte> ModelOfGraph(const std::string& graph) {
  const std::string file = "\x08\x08" + Field(onnx::ModelProto::kGraphFieldNumber, graph);
  const auto bytes = fuzz::BytesOf(file);
  return {bytes.begin(), bytes.end()};
}

/// y = F0(x), where each function calls the next one `calls` times and the last one is `leaf`.
std::vector<std::byte> CallTree(int depth, int calls, const std::string& leaf = "b = Neg(a)") {
  const char* header = R"(<domain: "local", opset_import: ["" : 17, "local" : 1]>)";
  std::string text = "g (float[2] x) => (float[2] y) { y = local.F0(x) }";
  for (int level = 0; level < depth; ++level) {
    text += fmt::format("{} F{} (v0) => (v{}) {{ {} }}", header, level, calls,
                        Steps(calls, fmt::format("v{{1}} = local.F{}(v{{0}})", level + 1)));
  }
  return OnnxFile(17, text + fmt::format("{} F{} (a) => (b) {{ {} }}", header, depth, leaf));
}

std::vector<std::byte> NestedBranches(int depth) {
  std::string nodes = "y0 = Neg(x)";
  for (int level = 0; level < depth; ++level) {
    nodes = fmt::format(
        "y{1} = If<then_branch = t () => (float[2] y{0}) {{ {2} }}, else_branch = e () => (float[2] z) {{ z "
        "= Abs(x) }}>(c)",
        level, level + 1, nodes);
  }
  return OnnxFile(17, fmt::format("g (float[2] x, bool c) => (float[2] y{}) {{ {} }}", depth, nodes));
}

#ifndef OMLITE_SANITIZE
TEST_CASE("the caps hold") {
  const auto endless = []() -> Status {
    for (volatile bool going = true; going;) {
    }
    return Ok();
  };
  CheckFails(Capped(endless, {.seconds = 1}), "died of signal");
  CheckFails(Capped([] { return om::Pages::Allocate(1 << 30).status(); }), "out of memory");
}
#endif

TEST_CASE("rank and the size of a tensor") {
  const auto of_shape = [](const std::string& sizes) {
    return Converts(OnnxFile(17, "g (float[" + sizes + "] x) => (float[] y) { y = Neg(x) }"));
  };
  Must(of_shape(Steps(15, "1,") + "2"));
  CheckLimit(of_shape(Steps(16, "1,") + "2"), "rank 17; the limit is 16");
  CheckLimit(of_shape("1048576,1048576"), "the limit of 1099511627776 bytes");
  CheckLimit(Converts(OnnxFile(17, "g (float[2] v0) => (float[] v20) <int64[1] axes = {0}> {" +
                                       Steps(20, "v{1} = Unsqueeze(v{0}, axes)") + "}")),
             "rank 17; the limit is 16");
}

TEST_CASE("nodes in the file") {
  std::string graph;
  for (int64_t node = 0; node <= kMaxSourceNodes; ++node)
    graph += Field(onnx::GraphProto::kNodeFieldNumber, "");
  CheckLimit(Converts(ModelOfGraph(graph)), "more nodes than the limit of 1000000");
}

TEST_CASE("nodes after functions are inlined") {
  Must(Converts(CallTree(3, 10)));
  CheckLimit(Converts(CallTree(20, 10)), "expand past the limit of 1000000 nodes");
}

TEST_CASE("loops that would unroll past the limit of nodes stay loops") {
  std::string nodes = "y0 = Identity(x0)";
  for (int level = 0; level < 4; ++level) {
    nodes = fmt::format(
        "y{1} = Loop<body = b (int64 i, bool c, float[2] x{0}) => (bool c, float[2] y{0}) {{ {2} }}>(trips, "
        ", x{1})",
        level, level + 1, nodes);
  }
  Must(Converts(OnnxFile(17, "g (float[2] x4) => (float[2] y4) <int64 trips = {1000}> {" + nodes + "}")));
}

TEST_CASE("nesting of subgraphs and functions") {
  const std::string limit = "nest deeper than the limit of 24";
  Must(Converts(CallTree(kMaxSourceNesting - 1, 1)));
  CheckLimit(Converts(CallTree(kMaxSourceNesting, 1)), limit);
  CheckLimit(Converts(CallTree(5000, 1)), limit);
  Must(Converts(NestedBranches(kMaxSourceNesting)));
  CheckLimit(Converts(NestedBranches(kMaxSourceNesting + 1)), limit);

  std::string graph;  // deeper than Protobuf would read or write
  for (int level = 0; level < 5000; ++level) {
    graph = Field(
        onnx::GraphProto::kNodeFieldNumber,
        Field(onnx::NodeProto::kAttributeFieldNumber, Field(onnx::AttributeProto::kGFieldNumber, graph)));
  }
  CheckLimit(Converts(ModelOfGraph(graph)), limit);
}

TEST_CASE("long chains need no deep stack") {
  for (const std::string step : {"v{1} = Neg(v{0})", "v{1} = Transpose(v{0})", "v{1} = Add(v{0}, v{0})"}) {
    INFO(step);
    const std::string chain = Steps(20000, step);
    const Caps caps{.megabytes = 1024, .seconds = 40};
    Must(Converts(OnnxFile(17, "g (float[2,2] v0) => (float[] v20000) {" + chain + "}"), caps));
    Must(Converts(OnnxFile(17, "g (float[1] x) => (float[] y) <int64[1] v0 = {0}> {" + chain +
                                   "y = Expand(x, v20000) }"),
                  caps));
  }
}

/// The shape of y needs the value `last`, which `nodes` compute from v0, ones of this shape.
std::vector<std::byte> NeedsConstant(int64_t rows, int64_t columns, const std::string& nodes, int last) {
  return OnnxFile(
      17, fmt::format(R"(g (float[1] x) => (float[] y) <int64[2] sizes = {{{}, {}}}, int64[1] one = {{1}}> {{
    v0 = ConstantOfShape<value = int64[1] {{1}}>(sizes)  {}
    most = ReduceMax(v{})  shape = Reshape(most, one)  y = Expand(x, shape) }})",
                      rows, columns, nodes, last));
}

TEST_CASE("constants that the importer must compute") {
  Must(Converts(NeedsConstant(100, 100, Steps(40, "v{1} = Abs(v{0})"), 40)));
  CheckLimit(Converts(NeedsConstant(16384, 8193, "", 0)), "the limit of 1073741824 computed bytes");
  CheckLimit(Converts(NeedsConstant(8192, 8192, Steps(40, "v{1} = Abs(v{0})"), 40)),
             "the limit of 2147483648 bytes plus 32 times its size");
  CheckLimit(Converts(NeedsConstant(4096, 4096, "v1 = MatMul(v0, v0)", 1)), "the limit of 8589934592 steps");
}

TEST_CASE("a long name counts each time that a function repeats it") {
  onnx::ModelProto model;
  REQUIRE(model.ParseFromString(fuzz::TextOf(CallTree(5, 10, "b = Identity(a)"))));
  model.mutable_graph()->mutable_node(0)->set_name(std::string(1 << 20, 'n'));
  const std::string file = model.SerializeAsString();
  CheckLimit(Capped([&] { return Compile(fuzz::BytesOf(file)).status(); }, {.seconds = 100}),
             "constants and names expand past the limit");
}

TEST_CASE("the passes leave to the run what is too large or slow to fold") {
  const std::string ones = "v0 = Range(zero, size, one)";
  const std::string constants =
      "<float zero = {0}, float one = {1}, float size = {4096}, int64[2] square = {4096,1}>";
  // Doubling 16 KiB 24 times needs an arena of 384 GiB.
  CheckLimit(Converts(OnnxFile(17, "g (float[1] x) => (float[] v24) " + constants + "{" + ones +
                                       Steps(24, "v{1} = Concat<axis = 0>(v{0}, v{0})") + "}"),
                      {.megabytes = 3072, .seconds = 40}),
             "the limit is 68719476736");
  Must(Converts(OnnxFile(17, R"(g (float[1] x) => (float[] y) <int64[4] sizes = {1,1,2048,2048}> {
    ones = ConstantOfShape<value = float[1] {1}>(sizes)  y = MaxPool<kernel_shape = [1024,1024]>(ones) })")));
}

TEST_CASE("the arena, at conversion and at load") {
  const auto of_rows = [](int64_t rows) {
    return Converts(
        OnnxFile(17, fmt::format("g (float[{},262144] x) => (float[] y) {{ y = Neg(x) }}", rows)));
  };
  Must(of_rows(32768));
  CheckLimit(of_rows(32769), "the limit is 68719476736");

  om::Image image = EverythingImage();
  const int64_t state_bytes = Must(Load(image)).contents().state_bytes;
  image.plans[0].arena_bytes = kMaxArenaBytes - state_bytes;
  Must(Capped([&] { return Load(image).status(); }));
  ++image.plans[0].arena_bytes;
  CheckLimit(Capped([&] { return Load(image).status(); }), "the limit is 68719476736");
}

TEST_CASE("gears at load") {
  Must(Load(DoublingImage(Ints(kMaxGears, 2))));
  CheckLimit(Load(DoublingImage(Ints(kMaxGears + 1, 2))).status(), "101 gears; the limit is 100");
}

TEST_CASE("the prime factors of a Fourier transform's length") {
  const auto of_length = [](const char* node, int length) {
    return Converts(OnnxFile(
        17,
        fmt::format("g (float[1,{},1] x) => (float[] y) <int64 step = {{1}}> {{ y = {} }}", length, node)));
  };
  for (const char* node : {"DFT<onesided = 1>(x)", "STFT(x, step)"}) {
    Must(of_length(node, 61 * 97));
    for (const int length : {5801, 2 * 5801, 1'000'003})
      CheckLimit(of_length(node, length), "a prime factor over the limit of 5791");
  }
  // With few samples, the matrix of the largest prime is small.
  Must(Converts(
      OnnxFile(17, "g (float[1,4,1] x) => (float[] y) <int64 length = {5791}> { y = DFT(x, length) }")));
}

}  // namespace
}  // namespace omlite::test
