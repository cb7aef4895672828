//! Signs under the assumptions. An answer is a proof, and `None` means only that none was found.
//!
//! Each atom has [`bounds`], which an assumption may narrow ([`assume`]). From those and from the assumed facts,
//! [`polynomial`] proves the sign of a polynomial, and [`value`] that of a whole form. Such a sign holds almost
//! everywhere, so a² counts as positive. [`zeros`] goes on to rule out the single points at which a value may vanish.
//! [`trees`] works on a tree's parts first, and asks the normal form only what they leave open.

mod assume;
mod bounds;
mod polynomial;
mod trees;
mod value;
mod zeros;
