// Through LLVM's C interface, which changes little between versions.

#include "graphs/semantic/llvm_reader.h"

#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "graphs/semantic/llvm_calls.h"
#include "graphs/source_text.h"

namespace magnet {
namespace {

using Form = ssa::Value::Form;

template <class Handle, void (*Dispose)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
                              std::integral_constant<decltype(Dispose), Dispose>>;
using Message = Owned<char*, LLVMDisposeMessage>;

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

std::string_view name_of(LLVMValueRef value) {
  size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

// Without what the compiler adds to make it unique: `sum.0` is `sum`, and `add12` is `add`.
std::string variable_name(LLVMValueRef value) {
  std::string_view name = name_of(value);
  name = name.substr(0, name.find('.'));
  const bool is_users = LLVMIsAInstruction(value) == nullptr || LLVMIsAPHINode(value) != nullptr ||
                        LLVMIsAAllocaInst(value) != nullptr;
  return std::string(is_users ? name : name.substr(0, name.find_last_not_of("0123456789") + 1));
}

// With its namespaces and classes, and without template arguments, parameters or library versions.
std::string function_name(LLVMValueRef function) {
  const std::string mangled(name_of(function));
  if (mangled.starts_with("llvm.")) return mangled.substr(5, mangled.find('.', 5) - 5);
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str()) || !demangler.isFunction()) {
    // glibc renames scanf to __isoc99_scanf, or the like, by the dialect.
    return mangled.starts_with("__isoc") ? mangled.substr(mangled.find('_', 2) + 1) : mangled;
  }
  const auto take = [](char* text) {
    const Owned<void*, std::free> owner(text);
    return std::string(text != nullptr ? text : "");
  };
  std::string name;
  int depth = 0;
  for (const char letter : take(demangler.getFunctionDeclContextName(nullptr, nullptr))) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) name += letter;
    depth -= letter == '>' ? 1 : 0;
  }
  for (const std::string_view version : {"::__cxx11", "::__1"}) {
    if (const size_t at = name.find(version); at != std::string::npos)
      name.erase(at, version.size());
  }
  return name + (name.empty() ? "" : "::") + take(demangler.getFunctionBaseName(nullptr, nullptr));
}

std::string type_name(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
      return "";
    case LLVMIntegerTypeKind:
      return fmt::format("i{}", LLVMGetIntTypeWidth(type));
    case LLVMPointerTypeKind:
    case LLVMFunctionTypeKind:
      return "ptr";
    case LLVMArrayTypeKind:
      return "array";
    case LLVMStructTypeKind:
      return "struct";
    case LLVMVectorTypeKind:
      return "vector";
    default:
      return Message(LLVMPrintTypeToString(type)).get();
  }
}

std::string opcode_name(LLVMValueRef instruction) {
#define OPCODE(name)  \
  {                   \
    LLVM##name, #name \
  }
  static const std::unordered_map<LLVMOpcode, std::string_view> names = {OPCODE(Ret),
                                                                         OPCODE(Switch),
                                                                         OPCODE(IndirectBr),
                                                                         OPCODE(Unreachable),
                                                                         OPCODE(FNeg),
                                                                         OPCODE(Add),
                                                                         OPCODE(FAdd),
                                                                         OPCODE(Sub),
                                                                         OPCODE(FSub),
                                                                         OPCODE(Mul),
                                                                         OPCODE(FMul),
                                                                         OPCODE(UDiv),
                                                                         OPCODE(SDiv),
                                                                         OPCODE(FDiv),
                                                                         OPCODE(URem),
                                                                         OPCODE(SRem),
                                                                         OPCODE(FRem),
                                                                         OPCODE(Shl),
                                                                         OPCODE(LShr),
                                                                         OPCODE(AShr),
                                                                         OPCODE(And),
                                                                         OPCODE(Or),
                                                                         OPCODE(Xor),
                                                                         OPCODE(Alloca),
                                                                         OPCODE(Load),
                                                                         OPCODE(Store),
                                                                         OPCODE(GetElementPtr),
                                                                         OPCODE(Trunc),
                                                                         OPCODE(ZExt),
                                                                         OPCODE(SExt),
                                                                         OPCODE(FPToUI),
                                                                         OPCODE(FPToSI),
                                                                         OPCODE(UIToFP),
                                                                         OPCODE(SIToFP),
                                                                         OPCODE(FPTrunc),
                                                                         OPCODE(FPExt),
                                                                         OPCODE(PtrToInt),
                                                                         OPCODE(IntToPtr),
                                                                         OPCODE(BitCast),
                                                                         OPCODE(ICmp),
                                                                         OPCODE(FCmp),
                                                                         OPCODE(PHI),
                                                                         OPCODE(Select),
                                                                         OPCODE(VAArg),
                                                                         OPCODE(ExtractElement),
                                                                         OPCODE(InsertElement),
                                                                         OPCODE(ShuffleVector),
                                                                         OPCODE(ExtractValue),
                                                                         OPCODE(InsertValue),
                                                                         OPCODE(Freeze),
                                                                         OPCODE(Fence),
                                                                         OPCODE(AtomicCmpXchg),
                                                                         OPCODE(AtomicRMW),
                                                                         OPCODE(Resume),
                                                                         OPCODE(LandingPad)};
#undef OPCODE
  if (LLVMIsABranchInst(instruction) != nullptr) return "br";
  const auto found = names.find(LLVMGetInstructionOpcode(instruction));
  std::string name(found == names.end() ? "other" : found->second);
  for (char& letter : name) letter |= 0x20;
  return name;
}

std::string predicate_of(LLVMValueRef instruction) {
  static constexpr std::array kWhole = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
  static constexpr std::array kReal = {"", "==", ">", ">=", "<", "<=", "!=", ""};
  if (LLVMIsAICmpInst(instruction) != nullptr) {
    return kWhole.at(LLVMGetICmpPredicate(instruction) - LLVMIntEQ);
  }
  if (LLVMIsAFCmpInst(instruction) == nullptr) return "";
  return kReal[LLVMGetFCmpPredicate(instruction) % kReal.size()];  // ordered or not
}

ssa::Value constant_or_input(LLVMValueRef value) {
  if (LLVMIsAArgument(value) != nullptr) {
    return {
        .form = Form::input, .type = type_name(LLVMTypeOf(value)), .name = variable_name(value)};
  }
  ssa::Value constant{.form = Form::constant, .type = type_name(LLVMTypeOf(value))};
  if (LLVMIsAGlobalVariable(value) != nullptr) {
    LLVMValueRef content = LLVMGetInitializer(value);
    constant.type = type_name(LLVMGlobalGetValueType(value));
    if (LLVMIsGlobalConstant(value) == 0 || content == nullptr) {
      return {.form = Form::input, .type = constant.type, .name = variable_name(value)};
    }
    if (LLVMIsAConstantDataSequential(content) != nullptr && LLVMIsConstantString(content) != 0) {
      size_t length = 0;
      const char* text = LLVMGetAsString(content, &length);
      constant.type = "string";
      // Escaped, since its bytes need not be text.
      constant.detail = fmt::format("{:?}", std::string_view(text, length > 0 ? length - 1 : 0));
    }
  } else if (LLVMIsAFunction(value) != nullptr) {
    constant.detail = function_name(value);
  } else if (LLVMIsAConstantInt(value) != nullptr && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64) {
    constant.detail = std::to_string(LLVMConstIntGetSExtValue(value));
  } else if (LLVMIsAConstantFP(value) != nullptr) {
    LLVMBool rounded = 0;
    constant.detail = fmt::to_string(LLVMConstRealGetDouble(value, &rounded));
  }
  return constant;
}

bool is_own(LLVMValueRef function, std::string_view main_file) {
  if (LLVMIsDeclaration(function) != 0) return false;
  const std::string name = function_name(function);
  const bool is_generated = name.starts_with("__cxx_") || name.starts_with("_GLOBAL__");
  const bool is_reserved = name.starts_with("std::") || name.starts_with("__");
  if (is_generated || (is_reserved && LLVMGetDebugLocLine(function) == 0)) return false;
  unsigned length = 0;
  const char* name_of_file = LLVMGetDebugLocFilename(function, &length);
  const std::filesystem::path file(std::string_view(name_of_file, length));
  return file.empty() || file == "<stdin>" || main_file.empty() ||
         file.filename() == std::filesystem::path(main_file).filename();
}

std::vector<LLVMBasicBlockRef> reachable_blocks(LLVMValueRef function) {
  std::vector<LLVMBasicBlockRef> pending = {LLVMGetEntryBasicBlock(function)};
  std::unordered_set<LLVMBasicBlockRef> reached = {pending.front()};
  while (!pending.empty()) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(pending.back());
    pending.pop_back();
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); ++i) {
      if (reached.insert(LLVMGetSuccessor(last, i)).second)
        pending.push_back(LLVMGetSuccessor(last, i));
    }
  }
  std::vector<LLVMBasicBlockRef> blocks(LLVMCountBasicBlocks(function));
  LLVMGetBasicBlocks(function, blocks.data());
  std::erase_if(blocks, [&](LLVMBasicBlockRef block) { return !reached.contains(block); });
  return blocks;
}

using Numbers = std::unordered_map<LLVMValueRef, uint32_t>;

class FunctionReader {
 public:
  FunctionReader(LLVMValueRef function, const Numbers& own_functions)
      : own_functions_(own_functions) {
    out_.name = function_name(function);
    out_.line = LLVMGetDebugLocLine(function);
    for (unsigned i = 0; i < LLVMCountParams(function); ++i) {
      out_.parameters.push_back(number_of(LLVMGetParam(function, i)));
    }
    const std::vector<LLVMBasicBlockRef> blocks = reachable_blocks(function);
    for (LLVMBasicBlockRef block : blocks) blocks_.emplace(block, blocks_.size());
    for (LLVMBasicBlockRef block : blocks) add_block(block);
  }

  ssa::Function take() { return std::move(out_); }

 private:
  uint32_t number_of(LLVMValueRef value) {
    // An address within a global stands for the global.
    while (LLVMIsAConstantExpr(value) != nullptr) value = LLVMGetOperand(value, 0);
    const auto [entry, is_new] = numbers_.try_emplace(value, out_.values.size());
    if (is_new) {
      out_.values.push_back(LLVMIsAInstruction(value) != nullptr ? ssa::Value()
                                                                 : constant_or_input(value));
      if (own_functions_.contains(value)) out_.values.back().callees = {own_functions_.at(value)};
    }
    return entry->second;
  }

  void add_block(LLVMBasicBlockRef block) {
    ssa::Block added;
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next != nullptr;
         next = LLVMGetNextInstruction(next)) {
      ssa::Value value = read_instruction(next);
      // Marks for debuggers and optimisers do nothing, and the blocks' edges hold the plain jumps.
      if (value.kind == "dbg()" || value.kind == "lifetime()" ||
          (value.kind == "br" && value.operands.empty())) {
        continue;
      }
      added.values.push_back(number_of(next));
      out_.values[added.values.back()] = std::move(value);
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); ++i) {
      added.successors.push_back(blocks_.at(LLVMGetSuccessor(last, i)));
    }
    out_.blocks.push_back(std::move(added));
  }

  ssa::Value read_instruction(LLVMValueRef instruction) {
    ssa::Value value{.kind = opcode_name(instruction),
                     .detail = predicate_of(instruction),
                     .type = type_name(LLVMTypeOf(instruction)),
                     .name = variable_name(instruction),
                     .line = LLVMGetDebugLocLine(instruction)};
    value.returns =
        LLVMIsAReturnInst(instruction) != nullptr && LLVMGetNumOperands(instruction) > 0;
    std::vector<LLVMValueRef> operands;
    if (LLVMIsAPHINode(instruction) != nullptr) {
      value.form = Form::phi;
      std::vector<std::pair<uint32_t, LLVMValueRef>> incoming;
      for (unsigned i = 0; i < LLVMCountIncoming(instruction); ++i) {
        const auto from = blocks_.find(LLVMGetIncomingBlock(instruction, i));
        if (from != blocks_.end())
          incoming.emplace_back(from->second, LLVMGetIncomingValue(instruction, i));
      }
      std::ranges::sort(incoming);
      for (const auto& entry : incoming) operands.push_back(entry.second);
    } else if (LLVMIsAAllocaInst(instruction) == nullptr) {
      for (int i = 0; i < LLVMGetNumOperands(instruction); ++i) {
        operands.push_back(LLVMGetOperand(instruction, i));
      }
    }
    if (LLVMIsACallInst(instruction) != nullptr || LLVMIsAInvokeInst(instruction) != nullptr) {
      value.kind = ssa::kCall;
      if (LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(instruction))) {
        operands.pop_back();
        if (const auto own = own_functions_.find(callee); own != own_functions_.end()) {
          value.callees = {own->second};
        } else {
          value.kind = function_name(callee) + "()";
        }
      }
    }
    for (LLVMValueRef operand : operands) {
      const LLVMValueKind kind = LLVMGetValueKind(operand);
      if (kind == LLVMBasicBlockValueKind || kind == LLVMMetadataAsValueValueKind) continue;
      value.operands.push_back(number_of(operand));
    }
    return value;
  }

  const Numbers& own_functions_;
  Numbers numbers_;
  std::unordered_map<LLVMBasicBlockRef, uint32_t> blocks_;
  ssa::Function out_;
};

std::string_view main_file_of(LLVMModuleRef module) {
  constexpr const char* kUnits = "llvm.dbg.cu";
  if (LLVMGetNamedMetadataNumOperands(module, kUnits) != 1) return {};
  LLVMValueRef unit = nullptr;
  LLVMGetNamedMetadataOperands(module, kUnits, &unit);
  unsigned length = 0;
  const char* name = LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMValueAsMetadata(unit)), &length);
  return {name, length};
}

void simplify(LLVMValueRef function) {
  // clang -O0 marks every function so, which turns all passes off.
  constexpr std::string_view kNoPasses = "optnone";
  LLVMRemoveEnumAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMGetEnumAttributeKindForName(kNoPasses.data(), kNoPasses.size()));
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  LLVMCantFail(LLVMRunPassesOnFunction(function, "mem2reg,simplifycfg", nullptr, options.get()));
}

}  // namespace

std::string llvm_version() {
  return LLVM_VERSION_STRING;
}

std::vector<ssa::Function> read_llvm(std::string_view bytes) {
  // The upgrade of debug information aborts the process if a module is not valid.
  static std::once_flag configured;
  std::call_once(configured, [] {
    constexpr std::array kWords = {"magnet", "-disable-auto-upgrade-debug-info"};
    LLVMParseCommandLineOptions(kWords.size(), kWords.data(), "");
  });
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  // By default LLVM prints a diagnostic, and exits if it is an error.
  LLVMContextSetDiagnosticHandler(context.get(), [](LLVMDiagnosticInfoRef, void*) {}, nullptr);
  LLVMModuleRef module = nullptr;  // the context owns it
  char* fault = nullptr;
  const bool unreadable = LLVMParseIRInContext(context.get(),
                                               LLVMCreateMemoryBufferWithMemoryRangeCopy(
                                                   bytes.data(), bytes.size(), "IR"),
                                               &module, &fault) != 0 ||
                          LLVMVerifyModule(module, LLVMReturnStatusAction, &fault) != 0;
  const Message message(fault);
  if (unreadable) throw Uncompilable(first_line(message.get()));

  const std::string_view main_file = main_file_of(module);
  std::vector<LLVMValueRef> own;
  Numbers numbers;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function != nullptr;
       function = LLVMGetNextFunction(function)) {
    if (!is_own(function, main_file)) continue;
    numbers[function] = own.size();
    own.push_back(function);
  }
  if (own.empty())
    throw Uncompilable("it defines no function, or only templates that nothing uses");
  std::vector<ssa::Function> functions;
  for (LLVMValueRef function : own) {
    simplify(function);
    functions.push_back(FunctionReader(function, numbers).take());
  }
  return functions;
}

}  // namespace magnet
