//! Writing commands as RESP.

/// Writes a command as RESP, piece by piece.
#[inline]
pub fn write_command<A: AsRef<[u8]>>(args: &[A], mut put: impl FnMut(&[u8])) {
    write_header(b'*', args.len(), &mut put);
    args.iter().for_each(|arg| write_bulk(arg.as_ref(), &mut put));
}

#[inline]
pub(super) fn write_bulk(arg: &[u8], put: &mut impl FnMut(&[u8])) {
    write_header(b'$', arg.len(), put);
    put(arg);
    put(b"\r\n");
}

#[inline]
pub(super) fn write_header(marker: u8, number: usize, put: &mut impl FnMut(&[u8])) {
    put(&[marker]);
    put(itoa::Buffer::new().format(number).as_bytes());
    put(b"\r\n");
}
