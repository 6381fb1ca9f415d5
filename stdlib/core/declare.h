// How a .NET member is declared, once, in C++.
//
// When the project is built, Clang reads stdlib/library.h. Each public static function and `static constexpr`
// value of a USQL_MEMBERS struct, or of its bases, becomes a member that scripts can use:
//
//   struct USQL_MEMBERS("System.String") StringSlices {
//     static String Substring(Arena& arena, String self, int32_t startIndex, int32_t length);
//   };
//
// Names follow .NET metadata: `New` is a constructor, `get_X` and `set_X` a property, `get_Item` and `set_Item`
// the indexer, and `op_Addition`, `op_Equality`, `op_Implicit` and so on are operators. A type that has
// `GetEnumerator(Yield<E>, self)` converts to IEnumerable<E>; one that has `Add` takes a collection initialiser.
//
// Parameters:
//   self                  makes an instance member; generated code has checked it for null
//   Arena&, Memo, TypeOf  are supplied by generated code, and scripts do not see them
//   Yield, ArrayYield     make the member an iterator, which returns false if its consumer stopped it
//   X&                    is an `out` parameter, which the member always writes
//   Params<X>             is a `params X[]`
//   a default argument    is an integer, bool or enum constant, or `{}` for null or zero
//
// `noexcept` tells the planner that a member never throws, so that it may be moved past a filter. A member that
// is defined in its header is inlined into pipelines; keep long or rare paths in a source file.
#pragma once

// People test their code-behind, which includes this, with any compiler.
#ifdef __clang__
#define USQL_ANNOTATE(text) [[clang::annotate(text)]]
#else
#define USQL_ANNOTATE(text)
#endif

// Gives a struct, template or enum its .NET name. A struct is a value type of at most 16 bytes, or, where
// signatures use a pointer to it, a reference type whose objects live in an Arena.
#define USQL_TYPE(name) USQL_ANNOTATE("usql.type:" name)

// Adds members to a type, which is named as in "System.Math", "System.Collections.Generic.List<T0>" or "T0[]".
// Several structs may add to one type. Types in the namespace "Internal" serve the compiler alone.
#define USQL_MEMBERS(name) USQL_ANNOTATE("usql.members:" name)

// Like USQL_MEMBERS, but each member is an extension method on its first visible parameter.
#define USQL_EXTENSIONS(name) USQL_ANNOTATE("usql.extensions:" name)

// On a reference type: objects of this type may be used as objects of `name`, a base class at offset zero.
#define USQL_BASE(name) USQL_ANNOTATE("usql.base:" name)

// On a member that changes an object or reads the clock or a random source: it runs each time it is reached.
#define USQL_IMPURE USQL_ANNOTATE("usql.impure")

// On a member that throws only for a null argument. Where none can be null, the planner treats it as `noexcept`.
#define USQL_THROWS_FOR_NULL [[clang::annotate("usql.throws_for_null")]]

// On the parameters from which a member builds what its Memo keeps.
#define USQL_KEY USQL_ANNOTATE("usql.key")

// On a function that must disappear into its caller: iterators, and the helpers of generated code.
#define USQL_INLINE [[gnu::always_inline]]

// The same for a lambda, after its parameters.
#define USQL_INLINE_LAMBDA __attribute__((always_inline))
