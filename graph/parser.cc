#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <unordered_map>

#include "omlite/base/error.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/text.h"
#include "omlite/ops/math/expression.h"
#include "omlite/ops/registry.h"

namespace omlite {
namespace {

/// Of calls and bodies inside one another.
constexpr int kMaxNesting = 100;

using Words = std::vector<std::string_view>;

template <typename T>
std::optional<T> NumberFrom(std::string_view word) {
  T number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

template <typename T>
std::optional<std::vector<T>> NumbersFrom(const Words& words) {
  std::vector<T> numbers;
  for (const std::string_view word : words) {
    const std::optional<T> number = NumberFrom<T>(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

template <typename T>
std::optional<Tensor> ElementsFrom(const Words& words, DataType dtype) {
  const auto numbers = NumbersFrom<T>(words);
  if (!numbers) return std::nullopt;
  const Tensor read = Tensor::Of<T>({std::ssize(words)}, *numbers);
  Tensor cast = CastTo(read, dtype);
  return IsFloat(dtype) || CastTo(cast, read.dtype()) == read ? std::optional(cast) : std::nullopt;
}

/// A flat tensor; nothing if a word is not a value of the type.
std::optional<Tensor> ElementsFrom(const Words& words, DataType dtype) {
  if (dtype == DataType::kF64) return ElementsFrom<double>(words, dtype);
  if (IsFloat(dtype)) return ElementsFrom<float>(words, dtype);
  return dtype == DataType::kU64 ? ElementsFrom<uint64_t>(words, dtype) : ElementsFrom<int64_t>(words, dtype);
}

/// The name that a word or a quoted string with \XX escapes stands for. "%7" stands for none.
std::string NameFrom(std::string_view token) {
  if (token.starts_with('%')) return "";
  if (!token.starts_with('"')) return std::string(token);
  std::string name;
  for (size_t i = 1; i + 1 < token.size(); ++i) {
    uint8_t code = token[i];
    const char* digits = &token[i + 1];
    if (code == '\\' && i + 3 < token.size()) i += std::from_chars(digits, digits + 2, code, 16).ptr - digits;
    name += static_cast<char>(code);
  }
  return name;
}

using SizeNames = std::map<std::string, Dim, std::less<>>;

std::optional<Dims> SizesFrom(const Words& words, const SizeNames& names) {
  Dims sizes;
  for (const std::string_view word : words) {
    const std::optional<Dim> size = ParseDim(NameFrom(word), [&](std::string_view name) {
      const auto found = names.find(name);
      return found == names.end() ? std::nullopt : std::optional(found->second);
    });
    if (!size) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

/// Sets one attribute from its words.
class AttributeSetter final : public ops::FieldVisitor {
 public:
  AttributeSetter(std::string_view name, Words words, const SizeNames& sizes)
      : name_(name), words_(std::move(words)), sizes_(sizes) {}

  void operator()(std::string_view name, bool& value) override {
    Set(name, value, word() == "true" || word() == "false" ? std::optional(word() == "true") : std::nullopt);
  }
  void operator()(std::string_view name, int64_t& value) override {
    Set(name, value, NumberFrom<int64_t>(word()));
  }
  void operator()(std::string_view name, float& value) override {
    Set(name, value, NumberFrom<float>(word()));
  }
  void operator()(std::string_view name, Ints& value) override {
    Set(name, value, NumbersFrom<int64_t>(words_));
  }
  void operator()(std::string_view name, Dim& value) override {
    const std::optional<Dims> one = SizesFrom({word()}, sizes_);
    Set(name, value, one ? std::optional(one->front()) : std::nullopt);
  }
  void operator()(std::string_view name, Dims& value) override {
    Set(name, value, SizesFrom(words_, sizes_));
  }
  void operator()(std::string_view name, std::vector<float>& value) override {
    Set(name, value, NumbersFrom<float>(words_));
  }
  void operator()(std::string_view name, DataType& value) override {
    Set(name, value, DataTypeFromName(word()));
  }
  void operator()(std::string_view name, ops::Expression& value) override {
    const auto parsed = ops::ParseExpression(NameFrom(word()));
    Set(name, value, parsed && word().starts_with('"') ? std::optional(*parsed) : std::nullopt);
  }
  void Choice(std::string_view name, size_t& value, std::span<const std::string_view> choices) override {
    const size_t index = std::ranges::find(choices, word()) - choices.begin();
    Set(name, value, index < choices.size() ? std::optional(index) : std::nullopt);
  }

  bool known = false;
  bool valid = false;

 private:
  std::string_view word() const { return words_.size() == 1 ? words_[0] : ""; }

  template <typename T>
  void Set(std::string_view name, T& field, std::optional<T> value) {
    if (name != name_) return;
    known = true;
    valid = value.has_value();
    if (value) field = *std::move(value);
  }

  std::string_view name_;
  Words words_;
  const SizeNames& sizes_;
};

struct Token {
  std::string_view text;
  int64_t line = 0;
};

/// Words, quoted strings and single marks, then two empty tokens for the end.
std::vector<Token> Tokenize(std::string_view text) {
  constexpr std::string_view kMarks = "()[]{},:=";
  std::vector<Token> tokens;
  int64_t line = 1;
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '#') {
      length = text.find('\n');
    } else if (std::isspace(static_cast<unsigned char>(text[0])) != 0) {
      line += text[0] == '\n' ? 1 : 0;
    } else {
      if (text[0] == '"') {
        length = std::min(text.find_first_of("\"\n", 1), text.size() - 1) + 1;
      } else if (kMarks.find(text[0]) == std::string_view::npos) {
        length = text.find_first_of("()[]{},:=\"# \t\r\n");
      }
      tokens.push_back({text.substr(0, length), line});
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  tokens.insert(tokens.end(), 2, {"", line});
  return tokens;
}

class Parser {
 public:
  Parser(std::string_view text, ConstantFiller fill) : tokens_(Tokenize(text)), fill_(fill) {}

  Result<Graph> Run() {
    Result<Graph> graph = ReadGraph(0);
    if (graph && !Peek().empty()) graph = Expected("the end");
    if (graph) return graph;
    return At(fmt::format("line {}", tokens_[next_ > 0 ? next_ - 1 : 0].line), graph.status());
  }

 private:
  struct Scope {
    Graph graph;
    std::unordered_map<std::string_view, Value> values;
  };

  struct Call {
    std::string_view name;
    std::optional<ops::Op> op;
    Values inputs;
    std::unordered_map<std::string_view, std::shared_ptr<const Graph>> bodies;
  };

  Result<Graph> ReadGraph(int depth) {
    Scope scope;
    while (!Skip("return")) OMLITE_TRY(ReadStatement(scope, depth));
    if (Peek().empty() || Peek() == "}") return std::move(scope.graph);
    do {
      GraphOutput output{fmt::format("output_{}", scope.graph.outputs().size())};
      if (Peek(1) == ":") {
        output.name = NameFrom(Take());
        Take();
      }
      OMLITE_ASSIGN(output.value, ReadValue(scope, depth));
      scope.graph.AddOutput(std::move(output));
    } while (Skip(","));
    return std::move(scope.graph);
  }

  Status ReadVariable() {
    std::string name = NameFrom(Take());
    if (name.starts_with('\'') && name.size() > 1) name = name.substr(1, name.size() - 2);
    const std::optional<int64_t> low = NumberFrom<int64_t>(Take());
    const std::optional<int64_t> high = NumberFrom<int64_t>(Take());
    const bool from_data = Skip("from_data");
    if (!low || !high || (*low < 0 && !from_data) || *low > *high)
      return Fault("a size needs its least and its greatest value");
    return sizes_.emplace(name, Dim::Of({name, *low, *high, from_data})).second
               ? Ok()
               : Fault("'{}' is defined twice", name);
  }

  Status ReadGuard(Graph& graph) {
    const std::string_view left = Take();
    const bool equal = Skip("equals");
    if (!equal) OMLITE_TRY(Expect("at_most"));
    const std::optional<Dims> sides = SizesFrom({left, Take()}, sizes_);
    if (!sides) return Fault("a guard compares two sizes");
    graph.AddGuard({equal ? Guard::Kind::kEqual : Guard::Kind::kAtMost, (*sides)[0], (*sides)[1], "",
                    "the graph requires it"});
    return Ok();
  }

  Status ReadStatement(Scope& scope, int depth) {
    if (Peek(1) != "=" && Peek(1) != ":" && Peek(1) != ",") {
      if (Skip("size")) return ReadVariable();
      if (Skip("require")) return ReadGuard(scope.graph);
      if (Peek() == "Size") return ReadValues(scope, depth).status();
    }
    Words labels;
    do {
      if (!AtName()) return Expected("a name or 'return'");
      labels.push_back(Take());
    } while (Skip(","));

    Values values;
    if (labels.size() == 1 && Skip(":")) {
      OMLITE_ASSIGN(ValueType type, ReadType());
      OMLITE_ASSIGN(values.emplace_back(), scope.graph.AddInput(NameFrom(labels[0]), std::move(type)));
    } else {
      OMLITE_TRY(Expect("="));
      OMLITE_ASSIGN(values, ReadValues(scope, depth));
    }
    if (values.size() != labels.size()) return Fault("{} names for {} results", labels.size(), values.size());
    for (size_t i = 0; i < labels.size(); ++i) {
      if (!scope.values.emplace(labels[i], values[i]).second)
        return Fault("'{}' is defined twice", labels[i]);
      if (scope.graph.info(values[i]).name.empty()) scope.graph.SetName(values[i], NameFrom(labels[i]));
    }
    return Ok();
  }

  Result<Value> ReadValue(Scope& scope, int depth) {
    OMLITE_ASSIGN(const Values values, ReadValues(scope, depth));
    if (values.size() != 1) return Fault("a call with {} results needs a line of its own", values.size());
    return values[0];
  }

  Result<Values> ReadValues(Scope& scope, int depth) {
    if (Peek(1) == "(") return ReadCall(scope, depth + 1);
    if (Peek(1) == "[") {
      OMLITE_ASSIGN(Tensor constant, ReadConstant());
      return Values{scope.graph.AddConstant(std::move(constant))};
    }
    if (!AtName()) return Expected("a value");
    const std::string_view word = Take();
    if (const auto found = scope.values.find(word); found != scope.values.end()) return Values{found->second};
    if (const auto number = NumberFrom<float>(word))
      return Values{scope.graph.AddConstant(Tensor::Scalar(*number))};
    return Fault("'{}' is not defined", word);
  }

  Result<Values> ReadCall(Scope& scope, int depth) {
    if (depth > kMaxNesting)
      return Error(Code::kLimitExceeded, "nested deeper than the limit of {}", kMaxNesting);
    Call call{Take()};
    call.op = ops::FindOp(call.name);
    if (!call.op && call.name != "If" && call.name != "While")
      return Fault("there is no operator '{}'", call.name);
    Take();
    for (bool first = true; !Skip(")"); first = false) {
      if (!first) OMLITE_TRY(Expect(","));
      if (Peek(1) == "=") {
        OMLITE_TRY(ReadAttribute(call, depth));
      } else {
        OMLITE_ASSIGN(call.inputs.emplace_back(), ReadValue(scope, depth));
      }
    }
    if (call.name == "If") call.op = ops::If{call.bodies["then"], call.bodies["else"]};
    if (call.name == "While") call.op = ops::While{call.bodies["body"]};
    return scope.graph.AddNode(*call.op, call.inputs);
  }

  Status ReadAttribute(Call& call, int depth) {
    const std::string_view name = Take();
    Take();
    if ((call.name == "If" && (name == "then" || name == "else")) ||
        (call.name == "While" && name == "body")) {
      OMLITE_TRY(Expect("{"));
      OMLITE_ASSIGN(Graph body, ReadGraph(depth));
      call.bodies[name] = std::make_shared<const Graph>(std::move(body));
      return Expect("}");
    }
    OMLITE_ASSIGN(Words words, Peek() == "[" ? ReadList("[", "]") : Result(Words{Take()}));
    AttributeSetter setter(name, std::move(words), sizes_);
    if (call.op) call.op = call.op->Visit(setter);
    if (!setter.known) return Fault("{} has no attribute '{}'", call.name, name);
    return setter.valid ? Ok() : Fault("{}: '{}' cannot have this value", call.name, name);
  }

  Result<ValueType> ReadType() {
    const std::optional<DataType> dtype = DataTypeFromName(Peek());
    if (!dtype) return Expected("an element type");
    Take();
    OMLITE_ASSIGN(const Words words, ReadList("[", "]"));
    const std::optional<Dims> shape = SizesFrom(words, sizes_);
    if (!shape) return Fault("a dimension is not a whole number or a size");
    ValueType type{*dtype, *shape};
    OMLITE_TRY(Validate(type));
    return type;
  }

  Result<Tensor> ReadConstant() {
    OMLITE_ASSIGN(const ValueType written, ReadType());
    if (!written.is_fixed()) return Fault("a constant has no open size");
    const TensorType type = written.fixed();
    OMLITE_ASSIGN(const Words words, ReadList("{", "}"));
    if (words == Words{"..."}) {
      if (fill_ == nullptr) return Fault("the elements of a constant are left out");
      return fill_(type, filled_++);
    }
    const std::optional<Tensor> elements = ElementsFrom(words, type.dtype);
    if (!elements) return Fault("an element is not of type {}", Name(type.dtype));
    if (words.size() == 1) return Repeat(*elements, type.shape);
    if (std::ssize(words) != type.count())
      return Fault("{} is given {} elements", ToString(type), words.size());
    return elements->Reshaped(type.shape);
  }

  Result<Words> ReadList(std::string_view open, std::string_view close) {
    OMLITE_TRY(Expect(open));
    Words words;
    while (!Skip(close)) {
      if (!words.empty()) OMLITE_TRY(Expect(","));
      if (!AtName()) return Expected("a number");
      words.push_back(Take());
    }
    return words;
  }

  std::string_view Peek(size_t ahead = 0) const { return tokens_[next_ + ahead].text; }
  std::string_view Take() { return Peek().empty() ? "" : tokens_[next_++].text; }
  bool Skip(std::string_view text) { return Peek() == text && !Take().empty(); }
  bool AtName() const { return Peek().find_first_not_of("()[]{},:=") != std::string_view::npos; }
  Status Expect(std::string_view text) { return Skip(text) ? Ok() : Expected(fmt::format("'{}'", text)); }

  Status Expected(std::string_view what) {
    const std::string_view found = Take();
    return found.empty() ? Fault("expected {}, but the text ends", what)
                         : Fault("expected {}, not '{}'", what, found);
  }

  template <typename... Args>
  static Status Fault(fmt::format_string<Args...> format, Args&&... arguments) {
    return Error(Code::kInvalidModel, format, std::forward<Args>(arguments)...);
  }

  std::vector<Token> tokens_;
  size_t next_ = 0;
  SizeNames sizes_;
  ConstantFiller fill_;
  int64_t filled_ = 0;
};

}  // namespace

Result<Graph> Parse(std::string_view text, ConstantFiller fill) { return Parser(text, fill).Run(); }

}  // namespace omlite
