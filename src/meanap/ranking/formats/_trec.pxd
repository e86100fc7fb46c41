cdef bint in_field(const unsigned char* text) noexcept nogil
cdef bint at_line_end(const unsigned char* text) noexcept nogil
cdef const unsigned char* past_blanks(const unsigned char* text) noexcept nogil
cdef const unsigned char* past_field(const unsigned char* text) noexcept nogil
cdef const unsigned char* past_line(const unsigned char* text) noexcept nogil
