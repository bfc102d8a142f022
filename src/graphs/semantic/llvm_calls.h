#pragma once

// The part of LLVM's C interface that magnet calls. Loading the library takes a tenth of a second
// and tens of megabytes, which few commands need. So each name here hides LLVM's own, and finds it
// at its first call.

#include <dlfcn.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <stdexcept>

namespace magnet {

inline void* find_in_llvm(const char* name) {
  static void* const library = ::dlopen(MAGNET_LLVM_LIBRARY, RTLD_LAZY);
  void* const function = library == nullptr ? nullptr : ::dlsym(library, name);
  if (function == nullptr) throw std::runtime_error("cannot load LLVM from " MAGNET_LLVM_LIBRARY);
  return function;
}

template <class Function>
struct LlvmCall;

template <class Result, class... Arguments>
struct LlvmCall<Result(Arguments...)> {
  template <const char* Name>
  static Result named(Arguments... arguments) {
    static const auto function = reinterpret_cast<Result (*)(Arguments...)>(find_in_llvm(Name));
    return function(arguments...);
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define MAGNET_LLVM_CALL(name)             \
  inline constexpr char k##name[] = #name; \
  inline constexpr auto name = LlvmCall<decltype(::name)>::named<k##name>
// NOLINTEND(bugprone-macro-parentheses)

MAGNET_LLVM_CALL(LLVMCantFail);
MAGNET_LLVM_CALL(LLVMConstIntGetSExtValue);
MAGNET_LLVM_CALL(LLVMConstRealGetDouble);
MAGNET_LLVM_CALL(LLVMContextCreate);
MAGNET_LLVM_CALL(LLVMContextDispose);
MAGNET_LLVM_CALL(LLVMContextSetDiagnosticHandler);
MAGNET_LLVM_CALL(LLVMCountBasicBlocks);
MAGNET_LLVM_CALL(LLVMCountIncoming);
MAGNET_LLVM_CALL(LLVMCountParams);
MAGNET_LLVM_CALL(LLVMCreateMemoryBufferWithMemoryRangeCopy);
MAGNET_LLVM_CALL(LLVMCreatePassBuilderOptions);
MAGNET_LLVM_CALL(LLVMDIFileGetFilename);
MAGNET_LLVM_CALL(LLVMDIScopeGetFile);
MAGNET_LLVM_CALL(LLVMDisposeMessage);
MAGNET_LLVM_CALL(LLVMDisposePassBuilderOptions);
MAGNET_LLVM_CALL(LLVMGetAsString);
MAGNET_LLVM_CALL(LLVMGetBasicBlockTerminator);
MAGNET_LLVM_CALL(LLVMGetBasicBlocks);
MAGNET_LLVM_CALL(LLVMGetCalledValue);
MAGNET_LLVM_CALL(LLVMGetDebugLocFilename);
MAGNET_LLVM_CALL(LLVMGetDebugLocLine);
MAGNET_LLVM_CALL(LLVMGetEntryBasicBlock);
MAGNET_LLVM_CALL(LLVMGetEnumAttributeKindForName);
MAGNET_LLVM_CALL(LLVMGetFCmpPredicate);
MAGNET_LLVM_CALL(LLVMGetFirstFunction);
MAGNET_LLVM_CALL(LLVMGetFirstInstruction);
MAGNET_LLVM_CALL(LLVMGetICmpPredicate);
MAGNET_LLVM_CALL(LLVMGetIncomingBlock);
MAGNET_LLVM_CALL(LLVMGetIncomingValue);
MAGNET_LLVM_CALL(LLVMGetInitializer);
MAGNET_LLVM_CALL(LLVMGetInstructionOpcode);
MAGNET_LLVM_CALL(LLVMGetIntTypeWidth);
MAGNET_LLVM_CALL(LLVMGetNamedMetadataNumOperands);
MAGNET_LLVM_CALL(LLVMGetNamedMetadataOperands);
MAGNET_LLVM_CALL(LLVMGetNextFunction);
MAGNET_LLVM_CALL(LLVMGetNextInstruction);
MAGNET_LLVM_CALL(LLVMGetNumOperands);
MAGNET_LLVM_CALL(LLVMGetNumSuccessors);
MAGNET_LLVM_CALL(LLVMGetOperand);
MAGNET_LLVM_CALL(LLVMGetParam);
MAGNET_LLVM_CALL(LLVMGetSuccessor);
MAGNET_LLVM_CALL(LLVMGetTypeKind);
MAGNET_LLVM_CALL(LLVMGetValueKind);
MAGNET_LLVM_CALL(LLVMGetValueName2);
MAGNET_LLVM_CALL(LLVMGlobalGetValueType);
MAGNET_LLVM_CALL(LLVMIsAAllocaInst);
MAGNET_LLVM_CALL(LLVMIsAArgument);
MAGNET_LLVM_CALL(LLVMIsABranchInst);
MAGNET_LLVM_CALL(LLVMIsACallInst);
MAGNET_LLVM_CALL(LLVMIsAConstantDataSequential);
MAGNET_LLVM_CALL(LLVMIsAConstantExpr);
MAGNET_LLVM_CALL(LLVMIsAConstantFP);
MAGNET_LLVM_CALL(LLVMIsAConstantInt);
MAGNET_LLVM_CALL(LLVMIsAFCmpInst);
MAGNET_LLVM_CALL(LLVMIsAFunction);
MAGNET_LLVM_CALL(LLVMIsAGlobalVariable);
MAGNET_LLVM_CALL(LLVMIsAICmpInst);
MAGNET_LLVM_CALL(LLVMIsAInstruction);
MAGNET_LLVM_CALL(LLVMIsAInvokeInst);
MAGNET_LLVM_CALL(LLVMIsAPHINode);
MAGNET_LLVM_CALL(LLVMIsAReturnInst);
MAGNET_LLVM_CALL(LLVMIsConstantString);
MAGNET_LLVM_CALL(LLVMIsDeclaration);
MAGNET_LLVM_CALL(LLVMIsGlobalConstant);
MAGNET_LLVM_CALL(LLVMParseCommandLineOptions);
MAGNET_LLVM_CALL(LLVMParseIRInContext);
MAGNET_LLVM_CALL(LLVMPrintTypeToString);
MAGNET_LLVM_CALL(LLVMRemoveEnumAttributeAtIndex);
MAGNET_LLVM_CALL(LLVMRunPassesOnFunction);
MAGNET_LLVM_CALL(LLVMTypeOf);
MAGNET_LLVM_CALL(LLVMValueAsMetadata);
MAGNET_LLVM_CALL(LLVMVerifyModule);

#undef MAGNET_LLVM_CALL

}  // namespace magnet
