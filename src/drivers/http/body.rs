//! Reads a response's body as a browser does.

use std::io::{self, Read};

use reqwest::Response;
use reqwest::header::{self, HeaderMap};

use crate::drivers::content::Content;
use crate::model::failure::{Failure, ResponseFailure, Stream};
use crate::sys::net;
use crate::sys::process::log::MAX_CAPTURE_BYTES;
use crate::sys::text::excerpt;

/// For `Accept-Encoding`. The client is not left to decode, since it would drop the headers that a step may ask about.
pub const ENCODINGS: &str = "gzip, deflate, br, zstd";

/// Not compressed.
pub async fn read(response: &mut Response, headers: &HeaderMap) -> Result<Vec<u8>, Failure> {
    let mut bytes = vec![];
    while bytes.len() <= MAX_CAPTURE_BYTES && read_chunk(response, &mut bytes).await? {}
    decoded(bytes, headers)
}

/// Says whether there was one.
pub async fn read_chunk(response: &mut Response, bytes: &mut Vec<u8>) -> Result<bool, Failure> {
    let chunk = response.chunk().await.map_err(|error| ResponseFailure::BrokeOff { why: net::cause(&error) })?;
    Ok(chunk.map(|chunk| bytes.extend_from_slice(&chunk)).is_some())
}

pub fn decoded(mut bytes: Vec<u8>, headers: &HeaderMap) -> Result<Vec<u8>, Failure> {
    for encoding in encodings(headers) {
        decode(&mut bytes, encoding).map_err(|error| ResponseFailure::BadEncoding {
            encoding: excerpt(encoding, 40),
            why: error.to_string(),
        })?;
    }
    Ok(bytes)
}

/// Of a body that has not ended, which every decoder takes for an error.
pub fn decoded_so_far(bytes: &[u8], headers: &HeaderMap) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    encodings(headers).for_each(|encoding| drop(decode(&mut bytes, encoding)));
    bytes
}

/// The outermost first.
fn encodings(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let named = headers.get_all(header::CONTENT_ENCODING).iter().filter_map(|value| value.to_str().ok());
    named.flat_map(|list| list.split(',')).map(str::trim).rev()
}

pub fn as_text(bytes: &[u8], headers: &HeaderMap) -> Result<Content, Failure> {
    let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.parse::<mime_guess::Mime>().ok());
    let charset =
        kind.and_then(|kind| encoding_rs::Encoding::for_label(kind.get_param("charset")?.as_str().as_bytes()));
    Content::new(Stream::Body, bytes, charset)
}

/// Leaves one byte more than the limit of a body that is too large, and after an error what came before it.
fn decode(body: &mut Vec<u8>, encoding: &str) -> io::Result<()> {
    if !(1..=MAX_CAPTURE_BYTES).contains(&body.len()) {
        return Ok(());
    }
    let bytes = &std::mem::take(body)[..];
    let decoder: Box<dyn Read> = match &*encoding.to_ascii_lowercase() {
        "gzip" | "x-gzip" => Box::new(flate2::read::GzDecoder::new(bytes)),
        // Browsers take it with and without zlib's header, whose first four bits say 8.
        "deflate" if bytes[0] & 0xf == 8 => Box::new(flate2::read::ZlibDecoder::new(bytes)),
        "deflate" => Box::new(flate2::read::DeflateDecoder::new(bytes)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(bytes, 8 << 10)),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(bytes).map_err(io::Error::other)?),
        _ => Box::new(bytes),
    };
    decoder.take(MAX_CAPTURE_BYTES as u64 + 1).read_to_end(body).map(drop)
}
