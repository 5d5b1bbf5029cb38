//! The verb that makes a one-time code.

use super::{Addition, Read, Verb};
use crate::manifest::shapes::{TEMPLATE, VARIABLE};
use crate::manifest::table::{Key, Table};
use crate::model::step::Kind;
use crate::model::template::Template;
use crate::model::totp::{self, TotpStep};

pub const VERBS: &[Verb] = &[Verb {
    name: "totp",
    about: "Make the one-time code of this secret",
    addition: Addition::Free,
    read: Read::Other(read),
}];

fn read(own: Key, table: &Table) -> Option<Kind> {
    let secret = own.one(&TEMPLATE);
    let save = table.key("save").about("The variable that gets the code").required().one(&VARIABLE);
    if let Some(why) = secret.as_ref().and_then(Template::constant).and_then(|secret| totp::generator(&secret).err()) {
        return table.refuse("totp", format!("this is not a TOTP secret: {why}"), None);
    }
    Some(Kind::Totp(TotpStep { secret: secret?, save: save? }))
}
