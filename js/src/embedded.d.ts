/** The WebAssembly module, as js/embed.js writes it. */
declare const embedded: {
  /** The code of the character that stands for 0. */
  first: number;
  /** How many ranks take one character. A character past those says which further lot of them the next is from. */
  singles: number;
  /** The byte of each rank. */
  byRank: number[];
  /** How many bytes there are. */
  length: number;
  text: string;
};
export default embedded;
