# Prints each word of a line. With LC_ALL=C every awk reads bytes, so the spaces beyond ASCII are listed by their UTF-8.
{
  gsub(/[\v\f\r]|\302[\205\240]|\341\232\200|\342\200[\200-\212\250\251\257]|\342\201\237|\343\200\200/, " ")
  for (i = 1; i <= NF; i++) print $i
}
