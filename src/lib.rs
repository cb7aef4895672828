mod error;
mod special;
mod expr;
pub use error::*;
pub use expr::Expr;
