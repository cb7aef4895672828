//! Colours.

use plotters::style::{BLACK, RGBColor, WHITE};

/// From Okabe and Ito's palette (2008), which stays distinct for colour-blind readers.
const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(34, 34, 34),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];
/// Evenly spaced colours of the viridis map (van der Walt and Smith, 2015).
const RAMP: [[f64; 3]; 5] = [
    [68.0, 1.0, 84.0],
    [59.0, 82.0, 139.0],
    [33.0, 145.0, 140.0],
    [94.0, 201.0, 98.0],
    [253.0, 231.0, 37.0],
];
/// From blue through a light grey to red, after the RdBu scheme of ColorBrewer (Brewer and Harrower).
const SIGNED_RAMP: [[f64; 3]; 5] = [
    [5.0, 48.0, 97.0],
    [67.0, 147.0, 195.0],
    [240.0, 240.0, 240.0],
    [214.0, 96.0, 77.0],
    [103.0, 0.0, 31.0],
];
/// A colour is dark if its red, green and blue add up to less than this.
const DARK: u32 = 400;
/// The last shade, which is just short of 1 so that there is a colour after it to blend with.
const LAST_SHADE: f64 = 0.9999;
const GREY: RGBColor = RGBColor(185, 190, 198);

#[derive(Clone, Copy)]
pub(super) enum Ink {
    /// One of a few distinct colours.
    Pen(usize),
    /// A place from 0 to 1 on a ramp of colours.
    Shade(f64),
    /// A place from −1 to 1 on a ramp that is palest at 0.
    Signed(f64),
    /// For what lies behind the lines that matter.
    Faint,
}

impl Ink {
    pub(super) fn colour(self) -> RGBColor {
        match self {
            Self::Pen(index) => PALETTE[index % PALETTE.len()],
            Self::Shade(share) => shade(&RAMP, share),
            Self::Signed(place) => shade(&SIGNED_RAMP, place.midpoint(1.0)),
            Self::Faint => GREY,
        }
    }

    /// Black or white, whichever shows on it.
    pub(super) fn contrast(self) -> RGBColor {
        let RGBColor(red, green, blue) = self.colour();
        let lightness: u32 = [red, green, blue].map(u32::from).iter().sum();
        if lightness < DARK { WHITE } else { BLACK }
    }
}

fn shade(ramp: &[[f64; 3]], share: f64) -> RGBColor {
    let place = share.clamp(0.0, LAST_SHADE) * (ramp.len() - 1) as f64;
    let before = ramp[place as usize];
    let after = ramp[place as usize + 1];

    let blend = |k: usize| (before[k] * (1.0 - place.fract()) + after[k] * place.fract()) as u8;
    let [red, green, blue] = std::array::from_fn(blend);
    RGBColor(red, green, blue)
}
