//! C99.

use rustc_hash::FxHashSet;

use crate::export::code::dialect::{
    Blocks, Definition, Dialect, Phrase, Precedence, Sections, Words, common_statement, common_term,
};
use crate::export::code::identifiers::is_among;
use crate::export::code::lines::Lines;
use crate::export::code::scopes::declare;
use crate::export::code::source::private_names;
use crate::export::code::tree::{
    Binding, Function, Outcome, Record, Role, Shape, Statement, Term, Type, Variable, names_read,
};

const WORDS: Words = Words {
    comment: "//",
    prefix: "divgeo_",
    infinity: "INFINITY",
    nan: "NAN",
    pi: "3.141592653589793",
    truths: ["0", "1"],
    terminator: ";",
    blocks: Blocks::Braces,
    support: include_str!("../support/c.c"),
};

/// The keywords of C up to C23, of GNU C and of C++, what compilers and the standard headers define as macros, and
/// the names that the code itself uses. Macros in capitals are told by their look.
const RESERVED: &str = "auto break case char const continue default do double else enum extern float for goto if \
    inline int long register restrict return short signed sizeof static struct switch typedef union unsigned void \
    volatile while alignas alignof bool constexpr false nullptr static_assert thread_local true typeof typeof_unqual \
    asm and and_eq bitand bitor catch char8_t char16_t char32_t class compl concept const_cast consteval constinit \
    co_await co_return co_yield decltype delete dynamic_cast explicit export friend mutable namespace new noexcept not \
    not_eq operator or or_eq private protected public reinterpret_cast requires static_cast template this throw try \
    typeid typename using virtual wchar_t xor xor_eq linux unix i386 sun sparc mips vax powerpc vector pixel near far \
    pascal cdecl errno assert complex imaginary noreturn stdin stdout stderr math_errhandling signgam I size_t \
    ptrdiff_t float_t double_t offsetof y0 y1 yn j0 j1 jn gamma lgamma tgamma erf erfc pow fabs floor sqrt exp exp2 \
    expm1 log log2 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh point out rows";

const INCLUDES: &str = "#include <math.h>\n#include <stddef.h>\n";

/// In place of [`INCLUDES`], in a file that defines `gamma`.
const INCLUDES_BESIDE_GAMMA: &str = "\
// Some C libraries have an old function called gamma. If <math.h> may have declared it already,
// the name becomes a macro for the function in this file. Otherwise the library's is hidden.
#ifdef HUGE_VAL
#undef gamma
#define gamma divgeo_connection_gamma
#else
#define gamma gamma_of_the_c_library
#include <math.h>
#undef gamma
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored \"-Wbuiltin-declaration-mismatch\"
#endif
#endif
#include <stddef.h>
";

const OUT_OF_LINE: &str = "\
// Forms that are seldom needed stay out of the way of the first.
#ifdef __GNUC__
#define DIVGEO_RARE __attribute__((noinline))
#else
#define DIVGEO_RARE
#endif
";

pub(super) struct C;

impl C {
    /// The declaration of `variable`, without a value.
    fn declared(&self, variable: &Variable) -> String {
        match &variable.kind {
            Type::Number => format!("double {}", variable.name),
            Type::Truth => format!("int {}", variable.name),
            Type::Record(record) => {
                format!("{} {}", self.private_name(&record.name), variable.name)
            }
            Type::Column => format!("const double *{}", variable.name),
        }
    }

    fn signature(&self, function: &Function) -> String {
        let is_public = matches!(function.role, Role::Public(_));
        let mut parameters: Vec<String> =
            Vec::from_iter(is_public.then(|| "const double *point".into()));
        let listed = function
            .parameters
            .iter()
            .filter(|own| !is_public || own.kind == Type::Column);
        parameters.extend(listed.map(|own| self.declared(own)));
        if function
            .parameters
            .iter()
            .any(|own| own.kind == Type::Column)
        {
            parameters.push("size_t rows".into());
        }
        if !matches!(function.role, Role::Helper(_)) {
            parameters.push("double *out".into());
        }

        let name = self.private_name(&function.name);
        let head = match &function.role {
            Role::Public(_) => format!("void {}", function.name),
            Role::FirstForm(_) => format!("static inline int {name}"),
            Role::LaterForm(_) => format!("DIVGEO_RARE static int {name}"),
            Role::Helper(kind) => format!(
                "static {}",
                self.declared(&Variable::new(&name, kind.clone()))
            ),
        };
        if parameters.is_empty() {
            return format!("{head}(void)");
        }
        format!("{head}({})", parameters.join(", "))
    }

    /// Takes the arguments of a public function out of their array, and tells the compiler of what is not used.
    fn prologue(&self, function: &Function, lines: &mut Lines) {
        let used = names_read(&function.body);
        let is_used = |variable: &Variable| used.contains(&*variable.name);
        let mut unused: Vec<&str> = Vec::new();

        if let Role::Public(_) = function.role {
            let (numbers, columns): (Vec<_>, Vec<_>) = function
                .parameters
                .iter()
                .partition(|own| own.kind == Type::Number);
            for (place, number) in numbers.iter().enumerate().filter(|(_, own)| is_used(own)) {
                lines.code(&format!("const double {} = point[{place}];", number.name));
            }
            unused.extend((!numbers.iter().any(|own| is_used(own))).then_some("point"));
            unused.extend(
                columns
                    .iter()
                    .filter(|own| !is_used(own))
                    .map(|own| &*own.name),
            );
            unused.extend(
                (!columns.is_empty() && !columns.iter().any(|own| is_used(own))).then_some("rows"),
            );
        } else {
            unused.extend(
                function
                    .parameters
                    .iter()
                    .filter(|own| !is_used(own))
                    .map(|own| &*own.name),
            );
        }

        for name in unused {
            lines.code(&format!("(void){name};"));
        }
    }

    fn fill(&self, shape: Shape, value: f64, lines: &mut Lines) {
        let value = self.term(&Term::Number(value)).text;
        lines.code(&format!("divgeo_fill(out, {}, {value});", shape.size()));
    }

    fn prototype(&self, function: &Function) -> String {
        let mut lines = Lines::new(WORDS.comment, 0);
        lines.code(&format!("{};", self.signature(function)));
        lines.into_text()
    }
}

/// The number of rows in a stored column.
fn length_of(stored: &str) -> String {
    format!("sizeof {}{stored} / sizeof(double)", WORDS.prefix)
}

impl Dialect for C {
    fn words(&self) -> &Words {
        &WORDS
    }

    fn reserves(&self, word: &str) -> bool {
        let looks_like_macro = word.len() > 2 && !word.contains(|c: char| c.is_ascii_lowercase());
        looks_like_macro || is_among(word, RESERVED)
    }

    fn primitive(&self, name: &str) -> String {
        match name {
            "abs" => "fabs".into(),
            "min" | "max" => self.private_name(name),
            _ => name.into(),
        }
    }

    fn term(&self, term: &Term) -> Phrase {
        let this: &dyn Dialect = self;
        match term {
            Term::Construct(record, values) => Phrase::atom(format!(
                "({}){{{}}}",
                self.private_name(&record.name),
                this.listed(values)
            )),
            _ => common_term(self, term),
        }
    }

    fn statement(&self, statement: &Statement, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match statement {
            Statement::Declare(variable) => lines.code(&format!("{};", self.declared(variable))),
            Statement::Assign {
                target,
                binding: binding @ (Binding::Constant | Binding::Variable),
                value,
            } => {
                let is_const = *binding == Binding::Constant && target.kind != Type::Column;
                let qualifier = if is_const { "const " } else { "" };
                lines.code(&format!(
                    "{qualifier}{} = {};",
                    self.declared(target),
                    this.text(value)
                ));
            }
            Statement::Table { name, values } => {
                lines.bracketed(
                    &format!("static const double {name}[] = {{"),
                    &this.numbers(values),
                    "};",
                );
            }
            Statement::Steps {
                counter,
                first,
                last,
                body,
            } => {
                let [first, last] = [first, last].map(|own| this.operand(own, Precedence::Sum));
                this.block(
                    &format!(
                        "for (double {counter} = {first}; {counter} <= {last}; {counter}++) {{"
                    ),
                    body,
                    lines,
                );
            }
            Statement::Each { item, table, body } => {
                let place = self.private_name(&format!("{item}_place"));
                let count = format!("sizeof {table} / sizeof(double)");
                lines.opening(&format!(
                    "for (size_t {place} = 0; {place} < {count}; {place}++) {{"
                ));
                lines.indented(|lines| {
                    lines.code(&format!("const double {item} = {table}[{place}];"))
                });
                this.body(body, lines);
                this.close(lines);
            }
            Statement::Rows { row, column, body } => {
                if !names_read(body).contains(&**column) {
                    lines.code(&format!("(void){column};"));
                }
                this.block(
                    &format!("for (size_t {row} = 0; {row} < rows; {row}++) {{"),
                    body,
                    lines,
                );
            }
            _ => common_statement(self, statement, lines),
        }
    }

    fn outcome(&self, outcome: &Outcome, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        match outcome {
            Outcome::Refuse(_) => lines.code("return 0;"),
            Outcome::Accept(_, entries) => {
                for (place, entry) in entries.iter().enumerate() {
                    lines.code(&format!("out[{place}] = {};", this.text(entry)));
                }
                lines.code("return 1;");
            }
            Outcome::Fill(shape, value) => {
                self.fill(*shape, *value, lines);
                lines.code("return;");
            }
            Outcome::Attempt {
                form,
                arguments,
                has_rows,
                ..
            } => {
                let mut arguments = this.texts(arguments);
                arguments.extend(has_rows.then(|| "rows".into()));
                arguments.push("out".into());
                lines.code(&format!(
                    "if ({}({})) return;",
                    self.private_name(form),
                    arguments.join(", ")
                ));
            }
            Outcome::AcceptWhere(..) | Outcome::Dispatch(_) => {
                unreachable!("C has no arrays of points")
            }
        }
    }

    fn function(&self, mut function: Function, lines: &mut Lines) {
        let this: &dyn Dialect = self;
        declare(&function.parameters, &mut function.body);

        lines.summary(&function.comment);
        if let Role::Public(shape) = function.role {
            // The signature does not show what the arrays hold.
            let numbers = function
                .parameters
                .iter()
                .filter(|own| own.kind == Type::Number);
            let names: Vec<&str> = numbers.map(|own| &*own.name).collect();
            lines.comment(&format!("point: {}", names.join(", ")));
            if shape.order > 0 {
                let lengths = vec![shape.dimension.to_string(); shape.order].join(" x ");
                lines.comment(&format!(
                    "out: {lengths} entries, with the last index fastest"
                ));
            }
        }

        lines.opening(&format!("{} {{", self.signature(&function)));
        lines.indented(|lines| {
            self.prologue(&function, lines);
            let stored = function.body.iter().find_map(stored_column);
            if let (Role::Public(_), Some(stored)) = (&function.role, stored) {
                lines.code(&format!("const size_t rows = {};", length_of(stored)));
            }
        });
        match function.body.split_last() {
            Some((Statement::Finish(Outcome::Fill(shape, value)), rest)) => {
                this.body(rest, lines);
                lines.indented(|lines| self.fill(*shape, *value, lines));
            }
            _ => this.body(&function.body, lines),
        }
        this.close(lines);
    }

    fn record(&self, record: &Record, lines: &mut Lines) {
        lines.summary(&record.comment);
        lines.code("typedef struct {");
        lines.indented(|lines| lines.code(&format!("double {};", record.fields.join(", "))));
        lines.code(&format!("}} {};", self.private_name(&record.name)));
    }

    fn stored(&self, name: &str, values: &str, lines: &mut Lines) {
        lines.bracketed(&format!("static const double {name}[] = {{"), values, "};");
    }

    fn file(&self, sections: &Sections) -> String {
        let has_gamma = sections.public_names.iter().any(|name| name == "gamma");
        let mut parts = vec![String::from(if has_gamma {
            INCLUDES_BESIDE_GAMMA
        } else {
            INCLUDES
        })];
        if sections
            .forms
            .iter()
            .any(|own| matches!(own.function.role, Role::LaterForm(_)))
        {
            parts.push(OUT_OF_LINE.into());
        }
        parts.extend(
            sections
                .support
                .iter()
                .chain(&sections.records)
                .chain(&sections.stored)
                .cloned(),
        );

        let routines = sections
            .public
            .iter()
            .chain(sections.forms.iter().map(|own| &own.text));
        let called: FxHashSet<&str> = routines
            .clone()
            .flat_map(|text| private_names(self, text))
            .collect();
        let is_called =
            |own: &&Definition| called.contains(&*self.private_name(&own.function.name));
        let early = sections
            .forms
            .iter()
            .chain(&sections.library)
            .filter(is_called);
        parts.push(early.map(|own| self.prototype(&own.function)).collect());

        parts.extend(routines.cloned());
        parts.extend(sections.library.iter().map(|own| own.text.clone()));
        parts.join("\n")
    }
}

/// The private name of a stored column that `statement` uses.
fn stored_column(statement: &Statement) -> Option<&str> {
    let terms = match statement {
        Statement::Assign { value, .. } => std::slice::from_ref(value),
        Statement::Finish(Outcome::Attempt { arguments, .. }) => arguments,
        _ => &[],
    };
    terms.iter().find_map(|term| match term {
        Term::Stored(name) => Some(&**name),
        _ => None,
    })
}
