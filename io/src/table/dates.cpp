#include <mercer/detail/number_text.hpp>
#include <mercer/detail/table/dates.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <array>
#include <chrono>

namespace mercer::detail {
namespace {

constexpr std::array<std::string_view, 12> month_names = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> weekday_names = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/// From 1, the place of the name that a word of three or more letters begins; or 0.
int place_among(std::span<const std::string_view> names, std::string_view word) {
    const auto found =
        std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
    return word.size() < 3 || found == names.end() ? 0
                                                   : static_cast<int>(found - names.begin()) + 1;
}

struct Digits {
    int value = 0;
    int count = 0;
};

/// Spreadsheets take a year of two digits to be from 1930 to 2029, and POSIX from 1969 to 2068.
int year_of(Digits year) {
    return year.count == 4   ? year.value
           : year.count != 2 ? -1
                             : year.value + (year.value < 69 ? 2000 : 1900);
}

double days_since_1970(int year, int month, int day) {
    if (year < 1 || month > 12 || day > 31) {
        return NAN;
    }
    const std::chrono::year_month_day date{std::chrono::year(year),
                                           std::chrono::month(static_cast<unsigned>(month)),
                                           std::chrono::day(static_cast<unsigned>(day))};
    return date.ok() ? static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count())
                     : NAN;
}

/// Collects the parts of a moment in whatever order they come, and then makes sense of them.
class MomentReader {
public:
    explicit MomentReader(std::string_view cell) : rest_(cell) {}

    std::optional<Moment> read() {
        while (!rest_.empty()) {
            if (!(at_digit() ? read_number() : is_letter(rest_[0]) ? read_word() : read_mark())) {
                return {};
            }
        }
        Moment moment = month_ > 0 ? with_named_month() : from_numbers();
        moment.day_first += seconds_.value_or(0) / 86400;
        moment.month_first += seconds_.value_or(0) / 86400;
        return std::isnan(moment.day_first) && std::isnan(moment.month_first)
                   ? std::nullopt
                   : std::optional(moment);
    }

private:
    static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
    static Moment certain(double days) { return {days, days}; }
    bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
    bool take(std::string_view mark) {
        const bool is_there = rest_.starts_with(mark);
        rest_.remove_prefix(is_there ? mark.size() : 0);
        return is_there;
    }
    Digits take_digits(int most = 9) {
        Digits digits;
        for (; at_digit() && digits.count < most; rest_.remove_prefix(1), ++digits.count) {
            digits.value = 10 * digits.value + (rest_[0] - '0');
        }
        return digits;
    }

    bool read_number() {
        const Digits digits = take_digits();
        if (rest_.starts_with(':') || (is_after_t_ && digits.count >= 4)) {
            return read_time(digits);
        }
        if (digits.count == 8 && count_ == 0 && digits.value >= 1900'00'00 &&
            digits.value < 2100'00'00) {
            numbers_ = {{{digits.value / 10000, 4},
                         {digits.value / 100 % 100, 2},
                         {digits.value % 100, 2}}};
            count_ = 3;
            return true;
        }
        if (count_ == 3 || digits.count > 4) {
            return false;
        }
        numbers_.at(count_++) = digits;
        return true;
    }

    /// `first` is the hour, or all of hhmm or hhmmss.
    bool read_time(Digits first) {
        int hour = first.value;
        int minute = 0;
        double second = 0;
        if (take(":")) {
            const Digits minutes = take_digits();
            minute = first.count <= 2 && minutes.count == 2 ? minutes.value : 60;
            second = take(":") ? take_digits().value : 0;
        } else {
            const int whole = first.count == 4 ? 100 * first.value : first.value;
            hour = whole / 10000;
            minute = whole / 100 % 100;
            second = whole % 100;
        }
        if (take(".")) {
            for (double unit = 0.1; at_digit(); unit /= 10) {
                second += unit * take_digits(1).value;
            }
        }
        if (seconds_ || hour > 24 || minute > 59 || second >= 61) {
            return false;
        }
        hour_ = hour;
        seconds_ = 3600.0 * hour + 60.0 * minute + second;
        return true;
    }

    bool read_word() {
        const auto length =
            static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
        const std::string word = ascii_lower(rest_.substr(0, length));
        rest_.remove_prefix(length);
        if (const int month = place_among(month_names, word); month > 0) {
            return std::exchange(month_, month) == 0;
        }
        if (word == "am" || word == "pm") {
            if (!seconds_ || hour_ > 12) {
                return false;
            }
            *seconds_ += 3600 * (hour_ % 12 - hour_ + (word == "pm" ? 12 : 0));
            return true;
        }
        if (word == "t") {
            return is_after_t_ = count_ == 3;
        }
        if (word == "q") { // a quarter stands for its first month
            const Digits quarter = take_digits(1);
            month_ = 3 * quarter.value - 2;
            is_quarter_ = true;
            return quarter.value >= 1 && quarter.value <= 4;
        }
        const bool is_universal = word == "z" || word == "utc" || word == "gmt";
        const bool is_ordinal = word == "st" || word == "nd" || word == "rd" || word == "th";
        return (is_universal && seconds_) || (is_ordinal && count_ > 0) || word == "of" ||
               word == "at" || place_among(weekday_names, word) > 0;
    }

    bool read_mark() {
        if (const char sign = rest_[0]; seconds_ && (sign == '+' || sign == '-') && !has_zone_) {
            rest_.remove_prefix(1);
            const Digits hours = take_digits(2);
            take(":");
            *seconds_ -=
                (sign == '+' ? 1 : -1) * (3600.0 * hours.value + 60.0 * take_digits(2).value);
            has_zone_ = true;
            return hours.count > 0 && hours.value <= 14;
        }
        const bool is_between_numbers = count_ > 0 && count_ < 3 && !seconds_;
        for (const std::string_view mark :
             {"-", "/", ".", " ", ",", "年", "月", "日", "\xE2\x80\xAF"}) {
            if (take(mark)) {
                if (is_between_numbers && marks_.at(count_ - 1) == 0) {
                    marks_.at(count_ - 1) = mark.size() == 1 ? mark[0] : '-';
                }
                return count_ > 0 || month_ > 0 || seconds_ || mark == " " || mark == ",";
            }
        }
        return false;
    }

    Moment with_named_month() const {
        const auto& [first, second, third] = numbers_;
        if (count_ == 1 && (first.count == 4 || !is_quarter_)) {
            return certain(days_since_1970(year_of(first), month_, 1));
        }
        if (count_ != 2 || is_quarter_) {
            return certain(NAN);
        }
        return certain(first.count == 4 ? days_since_1970(first.value, month_, second.value)
                                        : days_since_1970(year_of(second), month_, first.value));
    }

    Moment from_numbers() const {
        const auto& [first, second, third] = numbers_;
        if (count_ == 0) {
            return certain(seconds_ ? 0 : NAN);
        }
        const auto is_recent = [](Digits year) {
            return year.count == 4 && year.value >= 1500 && year.value < 2200;
        };
        if (count_ == 2 && marks_[0] != '.' && marks_[0] != ' ' && marks_[0] != ',') { // a month
            return certain(is_recent(first) && second.count <= 2
                               ? days_since_1970(first.value, second.value, 1)
                           : is_recent(second) && first.count <= 2
                               ? days_since_1970(second.value, first.value, 1)
                               : NAN);
        }
        // The number of a version, such as 1.2.10, is no date.
        const bool is_version = marks_[0] == '.' && first.count + second.count + third.count < 6;
        if (count_ != 3 || marks_[0] != marks_[1] || marks_[0] == ',' || second.count > 2 ||
            is_version) {
            return certain(NAN);
        }
        if (first.count == 4) {
            return certain(
                third.count <= 2 ? days_since_1970(first.value, second.value, third.value) : NAN);
        }
        const int year = first.count <= 2 && marks_[0] != ' ' ? year_of(third) : -1;
        return {days_since_1970(year, second.value, first.value),
                days_since_1970(year, first.value, second.value)};
    }

    std::string_view rest_;
    std::array<Digits, 3> numbers_ = {};
    std::size_t count_ = 0;
    std::array<char, 2> marks_ = {}; ///< The first after each number.
    int month_ = 0;                  ///< If it is given by name.
    std::optional<double> seconds_;
    int hour_ = 0;
    bool is_after_t_ = false;
    bool is_quarter_ = false;
    bool has_zone_ = false;
};

} // namespace

std::optional<Moment> parse_moment(std::string_view cell) {
    return cell.size() < 4 || cell.size() > 64 ? std::nullopt : MomentReader(cell).read();
}

} // namespace mercer::detail
